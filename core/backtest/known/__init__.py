"""What was known on a given day. No other code builds what a model or a baseline may see."""

from core.backtest.known.archive import Archive
from core.backtest.known.view import Known

__all__ = ["Archive", "Known"]
