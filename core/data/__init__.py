"""Reading tables, calendars, alignment and online sources."""
