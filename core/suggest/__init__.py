"""Starting from nothing: which terms or pages to collect for a concept."""
