"""Put an analysis into words, rates and examples: the result that the user gets."""

from dataclasses import replace
from typing import Literal

import numpy as np
import polars as pl

from wordtide.batches import together
from wordtide.drift.analysis import FEWEST, Analysis
from wordtide.drift.causes import Cause, copy_causes, empty_p_value, text_causes
from wordtide.drift.excerpts import choose_excerpts
from wordtide.drift.layout import document_map
from wordtide.drift.pool import Pool
from wordtide.drift.result import Comparison, DocumentMap, SetSummary, Theme
from wordtide.drift.settings import Settings
from wordtide.drift.themes import Found, kind_of
from wordtide.drift.words import Wording
from wordtide.progress import step

_MAP_POINTS = 4_000


def explain(
    pool: Pool,
    analysis: Analysis,
    rows: tuple[np.ndarray, np.ndarray],
    names: tuple[str, str],
    settings: Settings,
) -> Comparison:
    """`rows` and `names` are those of the reference and of the current set."""
    sets = analysis.sets
    with step("Explaining"):
        wording = Wording(pool, analysis, settings)
        words, picture = together(wording.changed, lambda: _map(analysis, settings.seed))
        causes = _causes(pool, analysis, rows, settings)
        themes = [
            _theme(number, found, analysis, wording.of_theme(found))
            for number, found in enumerate(analysis.themes, 1)
        ]
        excerpts = choose_excerpts(pool, analysis, themes, words) if settings.examples else ()
        for place, theme in enumerate(themes):
            typical = ["".join(e.parts) for e in excerpts if e.theme == theme.id][:3]
            themes[place] = replace(theme, examples=tuple(typical))
        documents = _documents(pool, analysis, rows[1])

    reference, current = (
        SetSummary(name, total, total - int(size), independent)
        for name, total, size, independent in zip(
            names, sets.totals, sets.sizes, analysis.units.independent, strict=True
        )
    )
    notable = (documents["drifted"] & documents["theme"].is_null()).sum() + sum(
        theme.size if found.g > 0 else theme.reference_size
        for theme, found in zip(themes, analysis.themes, strict=True)
    )
    known = analysis.drift is not None
    plain_rule = analysis.detection is not None and analysis.detection.flags is not None
    methods = pool.embedder, settings.detector.name if settings.detector else None
    return Comparison(
        drift=analysis.drift,
        p_value=analysis.p_value,
        strength=analysis.size.strength if known else None,
        share=analysis.size.share if known else None,
        pattern=_pattern(analysis),
        flagged=int(documents["drifted"].sum()),
        themes=tuple(themes),
        causes=causes,
        reference=reference,
        current=current,
        words=words,
        documents=documents,
        rows=pool.tables[-1].frame[documents["row"]],
        text_columns=pool.text_columns,
        group=pool.group_column,
        fdr=None if plain_rule else settings.fdr,
        alpha=settings.alpha,
        method=", ".join(filter(None, methods)) or None,
        notes=pool.notes,
        excerpts=excerpts,
        left_out=int(notable - sum(excerpt.copies for excerpt in excerpts)),
        map=picture,
        cloud=wording.cloud(words),
        files=pool.files,
    )


def _theme(number: int, found: Found, analysis: Analysis, words: tuple[str, ...]) -> Theme:
    counts = analysis.sets.copies[found.members].sum(axis=0)
    before, after = (counts / analysis.sets.sizes).tolist()
    kind = kind_of(before, after)
    is_burst = found.origin == "burst"
    return Theme(number, kind, int(counts[1]), int(counts[0]), before, after, words, is_burst)


def _pattern(analysis: Analysis) -> Literal["concentrated", "spread", "both"] | None:
    if not analysis.drift or not (analysis.words_changed or analysis.themes):
        return None
    if not analysis.themes and (analysis.size.has_background or not analysis.flags.any()):
        return "spread"
    return "both" if analysis.size.has_background else "concentrated"


def _causes(
    pool: Pool, analysis: Analysis, rows: tuple[np.ndarray, np.ndarray], settings: Settings
) -> tuple[Cause, ...]:
    sets, units = analysis.sets, analysis.units
    causes = []
    p_value = empty_p_value(pool, *rows)
    if p_value is not None and p_value <= settings.alpha / 10:
        causes.append(Cause("empty", *(1 - sets.sizes / sets.totals).tolist()))
    if analysis.words_changed and min(units.independent) >= FEWEST:
        sides = [sets.first_rows[units.chosen & (units.side == side)] for side in (False, True)]
        causes += [
            cause
            for cause in text_causes(pool, sides, settings.examples)
            if abs(cause.current - cause.reference) >= analysis.size.strength / 5  # else no cause
        ]
    return (*causes, *copy_causes(units.family[sets.document], sets.is_current, settings.seed))


def _documents(pool: Pool, analysis: Analysis, current: np.ndarray) -> pl.DataFrame:
    sets = analysis.sets
    document = sets.document[sets.is_current]
    scored = pl.DataFrame(
        {
            "row": sets.rows[sets.is_current],
            "score": analysis.scores[document],
            "p_value": analysis.p_values[document],
            "drifted": analysis.flags[document],
            "theme": pl.Series(analysis.theme_numbers[document]).replace(0, None),
        }
    )
    if analysis.space is None and not analysis.flags.any():
        scored = scored.clear()
    every = pl.DataFrame({"row": current}).join(scored, "row", "left", maintain_order="left")
    return every.with_columns(
        pl.col("row") - pool.last_table_start, pl.col("drifted").fill_null(False)
    )


def _map(analysis: Analysis, seed: int) -> DocumentMap | None:
    if analysis.space is None:
        return None
    detection = analysis.detection
    if detection is not None and detection.points is not None:
        points, outlines = detection.points, detection.outlines
    else:
        points, outlines = document_map(analysis.space.views[-1], seed), ()
    themes = analysis.theme_numbers
    # Documents are in random order. A small theme gets a few points even in a huge corpus.
    shown = np.arange(len(themes)) < _MAP_POINTS
    for found in analysis.themes:
        shown[np.flatnonzero(found.members)[:20]] = True
    is_current = analysis.units.side
    columns = {
        "x": points[:, 0],
        "y": points[:, 1],
        "is_current": is_current,
        "theme": themes,
        "flagged": analysis.flags & is_current,
    }
    return DocumentMap(pl.DataFrame(columns).filter(shown), outlines)
