"""The core: the verdict, scores and themes for two sets of rows of one pool."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from wordtide.batches import together
from wordtide.drift import calibration
from wordtide.drift.bursts import find_bursts
from wordtide.drift.causes import empty_p_value
from wordtide.drift.detector import Detection
from wordtide.drift.pool import Distinct, Pool
from wordtide.drift.scores import score_documents
from wordtide.drift.settings import Settings
from wordtide.drift.space import Space
from wordtide.drift.themes import MOST_THEMES, Found, find_themes
from wordtide.drift.units import Units, find_units
from wordtide.drift.verdict import permutation_test
from wordtide.progress import step

FEWEST = 10  # independent documents a set, below which nothing is tested
FEWEST_FOR_CALM = 20  # and below which finding nothing says nothing
_SIDE_TEST = 0.05  # of the significance level, for bursts and again for empty texts


@dataclass(frozen=True)
class Sets(Distinct):
    """The rows that have words, and the distinct documents among them."""

    rows: np.ndarray
    """Positions in the pool."""
    is_current: np.ndarray
    totals: tuple[int, int]
    """The rows in each set, empty ones included."""

    @property
    def copies(self) -> np.ndarray:
        """How many rows of each set each document has, of shape (documents, 2)."""
        cells = np.bincount(2 * self.document + self.is_current, minlength=2 * len(self.first_rows))
        return cells.reshape(-1, 2)

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.is_current, minlength=2)


@dataclass(frozen=True)
class Analysis:
    """Arrays have an entry for each distinct document."""

    sets: Sets
    space: Space | None
    units: Units
    drift: bool | None
    p_value: float | None
    scores: np.ndarray
    p_values: np.ndarray
    flags: np.ndarray
    themes: list[Found]
    size: calibration.Size
    detection: Detection | None
    words_changed: bool
    """Whether the main test found drift, and not only the tests of bursts or empty texts."""
    word_bar: float
    """With groups, a G is not chi-squared, and a word must pass this bar from the shuffles."""

    @property
    def theme_numbers(self) -> np.ndarray:
        """Each document's theme, or 0."""
        numbers = np.zeros(len(self.scores), np.int64)
        for number, theme in enumerate(self.themes, 1):
            numbers[theme.members] = number
        return numbers


def analyse(pool: Pool, reference: np.ndarray, current: np.ndarray, settings: Settings) -> Analysis:
    sets = _distinct(pool, reference, current, settings.seed)
    count = len(sets.first_rows)
    groups = pool.group_numbers(sets.rows)
    space = pool.space(sets, settings.seed) if count >= 2 * FEWEST else None
    copies = space.copies if space else (np.zeros(0, int), np.zeros(0, int))
    units = find_units(sets.document, sets.is_current, groups, copies, settings.seed)
    level = _SIDE_TEST * settings.alpha
    bursts = find_bursts(units.family[sets.document], sets.is_current, groups, level)
    side_tests = [bursts.p_value, empty_p_value(pool, reference, current)]
    tests = [p / _SIDE_TEST for p in side_tests if p is not None]
    main_share = 1 - _SIDE_TEST * len(tests)

    scores, themes, detection, words_changed = np.zeros(count), [], None, False
    word_bar = 0.0
    testable = space is not None and min(units.independent) >= FEWEST
    if space is not None and testable:
        with step("Testing for a change"):
            verdict, scores = together(
                partial(permutation_test, space, units, settings.alpha, settings.seed),
                partial(score_documents, space, units),
            )
        tests.append(verdict.p_value / main_share)
        words_changed = tests[-1] <= settings.alpha
        word_bar = verdict.word_bar * units.grouped
        if words_changed:
            with step("Finding themes"):
                themes = find_themes(space, units, scores, verdict)
        if settings.detector:
            with step(f"Running {settings.detector.name}"):
                detection = _detect(pool, sets, space, units, settings)
            scores = detection.scores.astype(np.float64)

    p_value = min([*tests, 1.0])
    drift = p_value <= settings.alpha
    can_tell = drift or (testable and min(units.independent) >= FEWEST_FOR_CALM)
    before, after = (units.weight * (units.side == side) for side in (False, True))
    size = calibration.Size(0, 0, 0)
    if testable:
        in_theme = np.any([np.zeros(count, bool), *(theme.members for theme in themes)], axis=0)
        size = calibration.size_of_change(scores, before, after, in_theme)
        size = size if words_changed else calibration.Size(0, size.strength, 0)

    p_values = calibration.conformal_p_values(scores, before)
    flags = np.zeros(count, bool)
    if detection and detection.flags is not None:
        flags = detection.flags.copy()
    elif words_changed:
        flags = p_values <= calibration.discovery_threshold(p_values[after > 0], settings.fdr)

    for family, g in zip(bursts.families, bursts.g, strict=True):
        members = units.family == family
        themes = _with_burst(themes, members, g)
        earlier, now = sets.copies[members].sum(axis=0) / sets.sizes
        size = size.plus(now - earlier)
        if earlier <= settings.fdr * now:  # the part of its copies that are not new
            flags[members], scores[members], p_values[members] = True, scores.max(), p_values.min()

    change = [np.ptp(sets.copies[theme.members].sum(axis=0) / sets.sizes) for theme in themes]
    return Analysis(
        sets=sets,
        space=space if testable else None,
        units=units,
        drift=drift if can_tell else None,
        p_value=p_value if can_tell else None,
        scores=scores,
        p_values=p_values,
        flags=flags,
        themes=[themes[i] for i in np.argsort(change, kind="stable")[::-1][:MOST_THEMES]],
        size=size,
        detection=detection,
        words_changed=words_changed,
        word_bar=word_bar,
    )


def _distinct(pool: Pool, reference: np.ndarray, current: np.ndarray, seed: int) -> Sets:
    rows = np.concatenate([reference, current])
    is_current = np.arange(len(rows)) >= len(reference)
    has_words = pool.tokens.lengths[rows] > 0
    rows, is_current = rows[has_words], is_current[has_words]
    totals = len(reference), len(current)
    return Sets(**vars(pool.distinct(rows, seed)), rows=rows, is_current=is_current, totals=totals)


def _detect(pool: Pool, sets: Sets, space: Space, units: Units, settings: Settings) -> Detection:
    assert settings.detector is not None
    vectors = space.latent if pool.vectors is None else pool.vectors[sets.first_rows]
    return settings.detector.detect(vectors, units.side, units.fold, settings.seed)


def _with_burst(themes: list[Found], members: np.ndarray, g: float) -> list[Found]:
    """A burst is a theme of its own, unless it lies in one that moved the same way."""
    if any(theme.g * g > 0 and theme.members[members].all() for theme in themes):
        return themes
    others = [theme.without(members) for theme in themes]
    burst = Found(members, g, members.astype(np.float32), "burst")
    return [*(theme for theme in others if theme.members.any()), burst]
