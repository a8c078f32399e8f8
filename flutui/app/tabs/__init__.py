"""The tabs. Each is imported and mounted when it is first shown."""

from typing import NamedTuple


class Entry(NamedTuple):
    key: str
    module: str
    help: str


TABS = {
    "This week": Entry("W", "week.tab", "See where every region stands now"),
    "Explore": Entry("1", "explore.tab", "Edit the concept and watch the estimates"),
    "Sweep": Entry("2", "sweep", "Try a grid of thresholds: the paper's Tables 2, 3, 5 and 6"),
    "Concepts": Entry("3", "concepts", "Compare concepts, and save your own"),
    "Models": Entry("4", "models", "Compare models and outside estimates"),
    "History": Entry("5", "history", "Go back to an earlier run, or pin it"),
    "Data": Entry("6", "data", "Open files and see how they were read"),
    "Impact": Entry("7", "impact", "Measure the effect of an intervention"),
}
