"""A nowcast for a reader who knows no statistics, in words that page, mail and app share."""

from core.export.bulletin.content import Bulletin, Edition, bulletin_of, full_bulletin
from core.export.bulletin.standing import Standing

__all__ = ["Bulletin", "Edition", "Standing", "bulletin_of", "full_bulletin"]
