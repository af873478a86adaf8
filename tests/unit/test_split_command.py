"""Command lines for external engines and launchers."""

import sys

import pytest

from alphakit.core.commands import split_command
from alphakit.core.errors import AlphakitError


@pytest.mark.parametrize("platform", ["linux", "win32"])
@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (r"C:\engines\gnugo.exe --mode gtp", [r"C:\engines\gnugo.exe", "--mode", "gtp"]),
        (r'"C:\Program Files\go.exe" -m \\server\net', [r"C:\Program Files\go.exe", "-m", r"\\server\net"]),
        (r"python -c 'print(1, end=\n)' #1", ["python", "-c", r"print(1, end=\n)", "#1"]),
    ],
)
def test_backslashes_in_paths_are_preserved(platform, command, expected, monkeypatch):
    monkeypatch.setattr(sys, "platform", platform)
    assert split_command(command) == expected


@pytest.mark.parametrize(
    ("platform", "expected"), [("linux", ["engine", "my files"]), ("win32", ["engine", "my\\", "files"])]
)
def test_a_backslash_escapes_a_space_except_on_windows(platform, expected, monkeypatch):
    monkeypatch.setattr(sys, "platform", platform)
    assert split_command(r"engine my\ files") == expected


@pytest.mark.parametrize(("command", "message"), [(" ", "empty"), ("engine 'a", "no closing quotation")])
def test_a_malformed_command_is_rejected(command, message):
    with pytest.raises(AlphakitError, match=message):
        split_command(command)
