"""A comparison as Markdown for chat or a pull request. Lists, since chat draws no tables."""

import re

from wordtide.drift.result import Comparison
from wordtide.report import sentences
from wordtide.report.terminal import line


def comparison_markdown(result: Comparison, *, quote: bool = False) -> str:
    blocks = [
        f"**{sentences.headline(result)}**"
        + ("" if result.drift is None else f" ({_text(sentences.figures(result))})"),
        _text(
            f"{result.current.name} ({sentences.set_size(result.current)}) against "
            f"{result.reference.name} ({sentences.set_size(result.reference)})."
        ),
    ]
    blocks += [
        f"**{sentences.causes_title(result)}:** {_text(sentences.cause(cause, quote=quote))}"
        for cause in result.causes
    ]
    said = [sentences.history(result), sentences.verdict(result), sentences.segments(result)]
    said += [sentences.flags(result)] if result.drift else []
    blocks.append(_text(" ".join(filter(None, said))))
    themes = []
    for theme in result.themes:
        rates = _text(sentences.rates(theme.reference_rate, theme.current_rate))
        words = _text(sentences.theme_words(theme, 6))
        themes.append(f"- Theme {theme.id}, **{sentences.theme_kind(theme)}**, {rates}: {words}")
        themes += [f"  - “{_text(example)}”" for example in theme.examples[: int(quote)]]
    blocks.append("\n".join(themes))
    for direction in ("rose", "fell"):
        if risen := sentences.shown_words(result, direction, 10)["word"].to_list():
            blocks.append(f"Words that {direction}: {_text(', '.join(risen))}")
    for watched in result.watched:
        rows = (f"- {part}: {_text(value)}" for part, value in sentences.watched_rows(watched))
        blocks.append("\n".join([f"**{_text(watched.column)}**", *rows]))
    blocks.append(_text(" ".join([sentences.basis(result), *result.notes])))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _text(text: str) -> str:
    """Text that renders as typed: no markup, link, list, mention or emoji code."""
    escaped = re.sub(
        r"[\\`*_\[\]<>&|~#$]|^[-+=]|(?<=\d)[.)](?= )|:(?=\S)", r"\\\g<0>", line(text).plain
    )
    # An escape does not stop a chat from notifying @channel, or from linking www.
    return re.sub(r"@|\bwww(?=\.)", "\\g<0>\u2060", escaped)
