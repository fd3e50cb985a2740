"""The errors that users are meant to see."""


class InputError(ValueError):
    """Something the user can put right. The message names the cause and the remedy."""


class EmptyFileError(InputError):
    """A file with no rows, which among the parts of a log is no fault."""
