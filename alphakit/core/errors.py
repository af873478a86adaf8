"""The exception that the command line reports as a single line, without a traceback."""


class AlphakitError(Exception):
    """An error that the user can correct: invalid input, an invalid setting or a failed run."""
