"""The tabs. Each is imported and mounted when it is first shown."""

TABS = {
    "Explore": ("explore.tab", "Edit the concept and watch the estimates"),
    "Sweep": ("sweep", "Try a grid of thresholds: the paper's Tables 2, 3, 5 and 6"),
    "Concepts": ("concepts", "Compare concepts, and save your own"),
    "Models": ("models", "Compare models and outside estimates"),
    "History": ("history", "Go back to an earlier run, or pin it"),
    "Data": ("data", "Open files and see how they were read"),
    "Impact": ("impact", "Measure the effect of an intervention"),
}
