"""The headless commands. A new one is a module and one line here.

A module has `EXAMPLE`, `add_arguments(parser)` and `run(arguments, monitor)`. It imports the
engine inside `run`, so that `--help` is instant. `UNUSED_LIBRARIES` may name those that another
library would import for nothing.
"""

COMMANDS_BY_JOB = {
    "get data": {
        "suggest": "propose or rank search terms, with links to Google Trends",
        "fetch": "download official figures, page views or the example",
        "count": "turn posts into n-gram frequency series",
        "vectors": "train word vectors, or export a small set for a study",
        "inspect": "show how a file was read",
    },
    "estimate": {
        "nowcast": "estimate the periods that have no official figure yet",
        "impact": "measure the effect of an intervention",
    },
    "evaluate": {
        "compare": "models and outside estimates side by side",
        "sweep": "the paper's Tables 2, 3, 5 and 6",
        "regions": "the lecture's experiment on posts, which is not --regions",
    },
}
COMMANDS = {name: says for job in COMMANDS_BY_JOB.values() for name, says in job.items()}
