"""Print a result for a person, or as JSON for a program."""

from collections.abc import Callable, Iterable
from json import dumps
from pathlib import Path
from typing import Any

from rich.text import Text

from wordtide.report.terminal import console, line


def print_result(
    result: Any, summary: Callable[[Any, int], Text], *, json: bool, written: Iterable[Path | None]
) -> None:
    if json:
        print(dumps(result.to_dict(), allow_nan=False))
        return
    screen = console()
    text = summary(result, screen.width)
    if paths := [str(path) for path in written if path]:
        text += Text("\n") + line(f"Wrote {', '.join(paths)}")
    screen.print(text, soft_wrap=not screen.is_terminal)
