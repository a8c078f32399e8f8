"""Results as tables, JSON, CSV files and an HTML report."""
