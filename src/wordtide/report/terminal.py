"""Printing. Whatever came from a user's file is shown as text, and never obeyed."""

import re

from rich.console import Console
from rich.text import Text

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: object, style: str = "") -> Text:
    """Text in which neither Rich's markup nor a terminal's escapes do anything."""
    return Text(_CONTROL.sub("\ufffd", str(text)), style=style)


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def line(text: object, style: str = "") -> Text:
    """Like `plain`, and a line break in a user's text cannot start a line of its own."""
    return plain(re.sub(r"[\n\t\u2028\u2029]", " ", str(text)), style)
