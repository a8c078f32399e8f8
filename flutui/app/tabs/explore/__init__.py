"""The Explore tab: one file for each of its panes."""
