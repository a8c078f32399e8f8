"""Boxes over the main screen, and the actions that open them."""
