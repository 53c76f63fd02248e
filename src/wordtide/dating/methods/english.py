"""The English filters of `filtered-nllr`: parts of speech, word senses and concepts."""

import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from wordtide.dating.settings import Settings
from wordtide.errors import InputError, require
from wordtide.text.tokens import Tokens, encode, offsets_of, tokenize

_CONTENT_TAGS = ("NN", "VB", "JJ")
_PLURALS = (("s", ""), ("es", ""), ("ies", "y"), ("men", "man"))
_SHORTEST = 4  # letters; shorter words in a gloss are mostly grammar


class _Sense(NamedTuple):
    name: str
    gloss: frozenset[str]
    broader: str | None
    """The offset of its first hypernym."""


def keep_content_words(texts: pl.Series) -> pl.Series:
    """Each text with only its nouns, verbs and adjectives, and a full stop for what is gone."""
    require("textblob", extra="english")
    from textblob.en import parser

    sentences = texts.str.extract_all(r"\w+(?:['’]\w+)*|[^\w\s]").to_list()
    kept = (
        " ".join(word if tag.startswith(_CONTENT_TAGS) else "." for word, tag in tagged)
        for tagged in map(parser.find_tags, sentences)
    )
    return pl.Series(kept, dtype=pl.String)


def senses_and_concepts(texts: pl.Series, settings: Settings) -> Tokens:
    """A token for the sense of each noun, and one for the concept above that sense.

    The sense is the one whose gloss shares most words with the document (Lesk 1986), and on a
    tie the commonest.
    """
    senses, offsets_by_noun = _read_nouns(str(settings.wordnet))
    tokens = tokenize(texts)
    words = tokens.words.to_list()
    choices = [[senses[offset] for offset in _look_up(word, offsets_by_noun)] for word in words]
    want_senses, want_concepts = settings.uses("senses"), settings.uses("concepts")
    found: list[str] = []
    lengths = []
    for ids in np.split(tokens.ids, tokens.offsets[1:-1]):
        held = dict.fromkeys(ids.tolist())
        context, before = {words[i] for i in held}, len(found)
        for i in held:
            if choices[i]:
                own = words[i]
                sense = max(choices[i], key=lambda s: len(s.gloss & context) - (own in s.gloss))
                if want_senses:
                    found.append(sense.name)
                if want_concepts and sense.broader:
                    found.append(f"a kind of {senses[sense.broader].name}")
        lengths.append(len(found) - before)
    ids, names = encode(pl.Series(found, dtype=pl.String))
    return Tokens(ids, offsets_of(np.array(lengths)), np.zeros(len(ids), bool), names)


def _look_up(word: str, offsets_by_noun: dict[str, list[str]]) -> list[str]:
    forms = [word, *(word.removesuffix(end) + new for end, new in _PLURALS if word.endswith(end))]
    known = (offsets_by_noun[form] for form in forms if form in offsets_by_noun)
    return next(known, []) if len(word) >= _SHORTEST else []


@lru_cache(maxsize=1)
def _read_nouns(folder: str) -> tuple[dict[str, _Sense], dict[str, list[str]]]:
    """WordNet's nouns, from the two files that its wndb(5) page describes."""
    try:
        data, index = (
            [line for line in (Path(folder) / name).read_text().splitlines() if line[:1].strip()]
            for name in ("data.noun", "index.noun")
        )
        offsets = {f[0]: f[-int(f[2]) :] for f in map(str.split, index)}
        senses = {}
        for line in data:
            head, _, gloss = line.partition("|")
            fields = head.split()
            lemma = fields[4].lower()
            name = f"{lemma.replace('_', ' ')} ({offsets[lemma].index(fields[0]) + 1})"
            broader = re.search(r" @i? (\d{8}) n", head)
            words = frozenset(re.findall(f"[a-z]{{{_SHORTEST},}}", gloss.lower()))
            senses[fields[0]] = _Sense(name, words, broader[1] if broader else None)
    except (OSError, ValueError, LookupError) as error:
        raise InputError(
            f"--wordnet {folder} must be a folder with WordNet's data.noun and index.noun. "
            "Debian's package wordnet-base puts them in /usr/share/wordnet."
        ) from error
    return senses, offsets
