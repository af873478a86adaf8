"""Split a command line from the user into the arguments of a child process."""

import re
import shlex
import sys

from alphakit.core.errors import AlphakitError

_PLACEHOLDER = "\0"  # No argument of a process can contain it.


def split_command(command: str) -> list[str]:
    """Split `command` as a POSIX shell does, except that the backslashes of a Windows path are kept.

    A backslash escapes only a space or a quotation mark, and on Windows nothing.
    Raise AlphakitError if `command` is empty or has an unclosed quotation.
    """
    literal_backslash = r"\\" if sys.platform == "win32" else r"""\\(?![ "'])"""
    try:
        arguments = shlex.split(re.sub(literal_backslash, _PLACEHOLDER, command))
    except ValueError as error:
        raise AlphakitError(f"cannot parse the command {command!r}: {str(error).lower()}") from None
    if not arguments:
        raise AlphakitError("the command is empty")
    return [argument.replace(_PLACEHOLDER, "\\") for argument in arguments]
