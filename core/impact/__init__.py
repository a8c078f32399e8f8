"""The effect of an intervention on treated areas, against areas that were not treated."""
