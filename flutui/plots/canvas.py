from flutui.plots import NO_INK  # noqa: F401
