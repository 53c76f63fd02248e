"""From tokens back to the text: where a word stands in a document, and how it was written."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

import polars as pl

from wordtide.text.tokens import CLUSTER

_LONGEST_RUN = 7  # clusters in a word of an unspaced script
_AGREEMENT = 0.8


def searchable(text: str) -> str:
    """The text in lower case, character for character, so that positions in it still hold."""
    return text.replace("İ", "i").replace("’", "'").lower()


def occurrences(haystack: str, term: str) -> Iterator[tuple[int, int]]:
    """Where a word or phrase stands whole in `searchable` text."""
    for spelling in {term, term.replace(" ", "-")}:
        start = haystack.find(spelling)
        while start >= 0:
            end = start + len(spelling)
            before, after = haystack[start - 1 : start], haystack[end : end + 1]
            if not (_run_on(before, spelling[0]) or _run_on(after, spelling[-1])):
                yield start, end
            start = haystack.find(spelling, end)


def join_words(first: str, second: str) -> str:
    """Two tokens as a phrase. Those of an unspaced script overlap."""
    if not (is_unspaced(first[-1]) and is_unspaced(second[0])):
        return f"{first} {second}"
    shared = _clusters([second])[0][0]
    return first + (second.removeprefix(shared) if first.endswith(shared) else second)


def as_written(term: str, texts: Sequence[str], least: int) -> str:
    """The usual spelling of a term in texts that hold it.

    In an unspaced script a token is only a piece of a word, so it is grown for as long as at
    least `least` of the texts, and nearly all of them, go on alike.
    """
    contexts = []
    for text in texts:
        text = unicodedata.normalize("NFC", text)
        if span := next(occurrences(searchable(text), term), None):
            start, end = span
            contexts.append(
                (text[max(start - 30, 0) : start], text[start:end], text[end : end + 30])
            )
    if not contexts:
        return term
    if is_unspaced(term[0]) and is_unspaced(term[-1]):
        return _grown(term, contexts, least)
    spellings = Counter(written for _, written, _ in contexts)
    # A capital that only opens a sentence is not part of the word.
    small = [
        written for written, n in spellings.items() if written.islower() and n > len(contexts) / 5
    ]
    return (small or [spellings.most_common(1)[0][0]])[0]


def _grown(term: str, contexts: list[tuple[str, str, str]], least: int) -> str:
    before = [run[::-1] for run in _clusters([text for text, _, _ in contexts], others=True)]
    after = _clusters([text for _, _, text in contexts], others=True)
    needed = max(least, _AGREEMENT * len(contexts))
    pieces = _clusters([term])[0]
    for runs, leftwards in ((after, False), (before, True)):
        for place in range(_LONGEST_RUN - len(pieces)):
            piece, count = Counter("".join(run[place : place + 1]) for run in runs).most_common(1)[
                0
            ]
            if count < needed or not piece or not is_unspaced(piece[0]):
                break
            runs = [run for run in runs if run[place : place + 1] == [piece]]
            pieces.insert(0 if leftwards else len(pieces), piece)
    return "".join(pieces)


def _clusters(texts: list[str], *, others: bool = False) -> list[list[str]]:
    pattern = rf"{CLUSTER}|(?s:.)" if others else CLUSTER
    return pl.Series(texts, dtype=pl.String).str.extract_all(pattern).to_list()


@cache
def is_unspaced(character: str) -> bool:
    script = r"CJK|HIRAGANA|KATAKANA|THAI|LAO|KHMER|MYANMAR|IDEOGRAPHIC ITERATION"
    return re.match(script, unicodedata.name(character, "")) is not None


@cache
def _run_on(neighbour: str, edge: str) -> bool:
    """Whether two characters side by side belong to one spaced word."""
    return bool(neighbour) and all(
        unicodedata.category(character)[0] in "LNM" and not is_unspaced(character)
        for character in (neighbour, edge)
    )
