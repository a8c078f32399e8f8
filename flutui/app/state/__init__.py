"""The study being edited, its results and the work under way. Nothing here draws."""
