"""From the cells that date a table to its periods."""
