"""The headless commands. A new one is a module and one line here.

A module has `EXAMPLE`, `add_arguments(parser)` and `run(arguments, monitor)`. It imports the
engine inside `run`, so that `--help` is instant. `UNUSED_LIBRARIES` may name those that another
library would import for nothing.
"""

COMMANDS = {
    "suggest": "propose or rank search terms, with links to Google Trends",
    "inspect": "show how a file was read",
    "nowcast": "estimate the periods that have no official figure yet",
    "sweep": "the paper's Tables 2, 3, 5 and 6",
    "compare": "models and outside estimates side by side",
    "impact": "measure the effect of an intervention",
    "count": "turn posts into n-gram frequency series",
    "regions": "train on one region's counts and test on the others",
    "fetch": "download the example, US figures or Wikipedia page views",
    "vectors": "train word vectors, or export a small set for a study",
}
