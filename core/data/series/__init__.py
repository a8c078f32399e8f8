"""From tables to series, and from those to a `Dataset`."""
