"""The errors that are shown to people as they are, with no traceback."""


class InputError(ValueError):
    """Something the caller gave cannot be used. The message is one line and names the cause."""


class DamagedError(InputError):
    """A stored folder no longer holds what was written to it."""
