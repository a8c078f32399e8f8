"""The one exception family. Every message names the cause and, where there is one, the way out."""


class FlutuiError(Exception):
    """The work failed, though the input was sound."""


class InputError(FlutuiError, ValueError):
    """A file or a setting cannot be used."""


class Cancelled(Exception):
    """The caller asked long work to stop."""
