"""The tabs. Each is imported and mounted when it is first shown."""

from typing import NamedTuple


class TabEntry(NamedTuple):
    key: str
    """Without one, the tab has no place in the header, and opens from the palette."""
    title: str
    help: str


TABS = {
    "this_week": TabEntry("1", "This week", "See where every region stands now"),
    "explore": TabEntry("2", "Explore", "Edit the concept and watch the estimates"),
    "compare": TabEntry("3", "Compare", "Set edits, thresholds, concepts or models side by side"),
    "data": TabEntry("4", "Data", "Open files and see how they were read"),
    "impact": TabEntry("", "Impact", "Measure the effect of an intervention"),
}
"""By the name of the module, which is also the tab's id."""
