"""The errors that users are meant to see."""


class InputError(ValueError):
    """Something the user can put right. The message names the cause and the remedy."""


class EmptyFileError(InputError):
    """A file with no rows, which among the parts of a log is no fault."""


class ChangedMeanwhileError(InputError):
    """An erasure, deletion or restore has taken away what was being read."""

    def __init__(self) -> None:
        super().__init__("The project's data has just been changed by someone else. Try again.")
