"""From cells to a table of dated rows."""
