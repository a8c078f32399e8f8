from core.export.chart import BASELINE, ESTIMATE, PINNED, TRUTH  # noqa: F401
from core.export.courses import on_dates, outlook_words, with_newest  # noqa: F401
