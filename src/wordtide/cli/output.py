"""Print for a person, or as JSON for a program. Rich is imported late, to keep help quick."""

from collections.abc import Callable, Iterable
from json import dumps
from pathlib import Path
from typing import Any


def say(*lines: str, stderr: bool = False) -> None:
    from wordtide.report.terminal import console, line

    for text in lines:
        console(stderr=stderr).print(line(text), soft_wrap=True)


def note(*notes: str) -> None:
    """Say what was skipped or assumed, apart from the result."""
    say(*notes, stderr=True)


def show(view: Any, *written: Path | None) -> None:
    """Print anything that Rich can draw, and then name the files that were written."""
    from rich.text import Text

    from wordtide.report.terminal import console

    screen = console()
    screen.print(view, soft_wrap=isinstance(view, Text) and not screen.is_terminal)
    if paths := [str(path) for path in written if path]:
        say(f"Wrote {', '.join(paths)}.")


def print_json(value: dict[str, Any]) -> None:
    print(dumps(value, default=str, allow_nan=False))


def print_result(
    result: Any, summary: Callable[[Any, int], Any], *, json: bool, written: Iterable[Path | None]
) -> None:
    from wordtide.report.terminal import console

    if json:
        print_json(result.to_dict())
    else:
        show(summary(result, console().width), *written)
