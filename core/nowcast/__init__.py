"""Estimates for the periods that have no final official figure yet."""

from core.nowcast.estimates import Estimate, Nowcast, nowcast, nowcast_regions

__all__ = ["Estimate", "Nowcast", "nowcast", "nowcast_regions"]
