"""A study's data, and what was known of them on each day."""
