"""A fitted dating model: what it holds, how it is applied, and its file."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import polars as pl
from scipy import sparse

from wordtide.batches import map_batches, slices
from wordtide.corpus.periods import Period
from wordtide.dating.blend import STRAY, Blend
from wordtide.dating.grid import Grid, blur, totals
from wordtide.dating.methods import METHODS
from wordtide.dating.novelty import Norms, Vocabulary
from wordtide.dating.settings import Settings
from wordtide.dating.signal import Signal
from wordtide.dating.terms import Documents, Terms
from wordtide.errors import InputError
from wordtide.files import PathLike
from wordtide.progress import step
from wordtide.storage import load_model, save_model

Result = TypeVar("Result")
_KIND = "date"
_BATCH_BYTES = 1_500_000
_BATCH_CELLS = 150_000  # documents times cells


@dataclass(frozen=True)
class Learned:
    """What is learned from a set of dated documents: all of the reference, or all but a fold."""

    settings: Settings
    grid: Grid
    signals: list[Signal]
    documents: np.ndarray
    """How many there are in each cell."""

    @classmethod
    def of(cls, documents: Documents, grid: Grid, membership: sparse.csr_matrix) -> "Learned":
        settings = documents.settings
        signals = [signal(settings, grid, {}) for signal in METHODS[settings.method].signals]
        for signal in signals:
            signal.state = signal.learn(documents.terms(signal.count), membership)
        return cls(settings, grid, signals, totals(membership))

    @property
    def possible(self) -> np.ndarray:
        """The cells that can be chosen. A single score cannot judge a period with no text."""
        return (self.documents > 0) | (not METHODS[self.settings.method].single_score)

    def weighed(self, documents: Documents) -> list[Terms]:
        counted = [documents.terms(signal.count) for signal in self.signals]
        pairs = zip(self.signals, counted, strict=True)
        return [replace(terms, weights=signal.weigh(terms)) for signal, terms in pairs]

    def features(self, documents: Documents) -> list[np.ndarray]:
        """Each signal's features, and then those of the reference's own spread over time."""
        pairs = zip(self.signals, self.weighed(documents), strict=True)
        features = [signal.features(terms) for signal, terms in pairs]
        if not METHODS[self.settings.method].single_score:
            counts = self.documents[None] / self.documents.mean()
            scales = (*self.grid.scales, *self.grid.cycles.values())
            floor = min(0.3 / self.documents.mean(), 0.3)
            prior = np.log(np.concatenate([blur(counts, knots) for knots in scales]) + floor)
            features.append(np.broadcast_to(prior, (len(documents), *prior.shape)))
        return features


class Scored(NamedTuple):
    """A batch of documents, as the model sees them."""

    rows: slice
    documents: Documents
    chances: np.ndarray
    """Documents by cells."""
    unlike: np.ndarray


@dataclass(frozen=True)
class Model:
    learned: Learned
    blend: Blend
    vocabulary: Vocabulary
    norms: Norms
    coverage: np.ndarray
    """How often ranges held out of fold, at each of `ranges.LEVELS`."""
    about: dict[str, Any]
    """The reference's first and last day, its size, and how it was read."""

    @property
    def grid(self) -> Grid:
        return self.learned.grid

    def chances(self, documents: Documents) -> np.ndarray:
        """Documents by cells."""
        joined = np.concatenate(self.learned.features(documents), 1, dtype=np.float32)
        possible = self.learned.possible
        chances = self.blend.probabilities(joined, documents.tokens.lengths, possible)
        chances[documents.tokens.lengths == 0] = (
            self.learned.documents / self.learned.documents.sum()
        )
        return with_strays(chances, possible)

    def map(self, function: Callable[[Scored], Result], texts: pl.Series) -> Iterator[Result]:
        """Score texts in bounded batches, and yield what `function` makes of each."""

        def score(rows: slice) -> Result:
            documents = Documents(texts[rows], self.learned.settings)
            measures = self.vocabulary.measures(documents)
            unlike = self.norms.unlike(measures, documents.tokens.lengths)
            return function(Scored(rows, documents, self.chances(documents), unlike))

        parts = batches(texts, self.grid)
        with step("Dating", len(parts)) as advance:
            for result in map_batches(score, parts):
                advance(1)
                yield result

    def save(self, path: PathLike) -> None:
        learned, grid = self.learned, self.grid
        parts = {f"signal{n}": signal.state for n, signal in enumerate(learned.signals)}
        parts["blend"], parts["norms"] = vars(self.blend), vars(self.norms)
        parts["vocabulary"] = vars(self.vocabulary)
        arrays = {f"{part}.{name}": a for part, held in parts.items() for name, a in held.items()}
        arrays |= {"documents": learned.documents, "coverage": self.coverage}
        description = {
            "settings": asdict(learned.settings),
            "grid": [str(grid.period), str(grid.cell), grid.first, grid.size],
            "about": self.about,
        }
        save_model(path, _KIND, description, arrays)

    @classmethod
    def load(cls, path: PathLike) -> "Model":
        description, arrays = load_model(path, _KIND)

        def part(name: str) -> dict[str, np.ndarray]:
            return {k.partition(".")[2]: a for k, a in arrays.items() if k.startswith(f"{name}.")}

        try:
            saved = description["settings"].items()
            options: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in saved}
            settings = Settings(**options)
            period, cell, first, size = description["grid"]
            grid = Grid(Period.parse(period), Period.parse(cell), first, size)
            kinds = enumerate(METHODS[settings.method].signals)
            signals = [signal(settings, grid, part(f"signal{n}")) for n, signal in kinds]
            vocabulary = Vocabulary(**part("vocabulary"))
            learned = Learned(settings, grid, signals, arrays["documents"])
            blend, norms = Blend(**part("blend")), Norms(**part("norms"))
            return cls(learned, blend, vocabulary, norms, arrays["coverage"], description["about"])
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is damaged, or needs a newer wordtide: {error}") from error


def with_strays(chances: np.ndarray, possible: np.ndarray) -> np.ndarray:
    """Leave a little probability everywhere, for the text that misleads."""
    return (1 - STRAY) * chances + STRAY * possible / possible.sum(axis=-1, keepdims=True)


def batches(texts: pl.Series, grid: Grid) -> list[slice]:
    """Runs of texts whose terms and features both fit in a small amount of memory."""
    cost = np.maximum(texts.str.len_bytes().to_numpy(), grid.size * _BATCH_BYTES // _BATCH_CELLS)
    return slices(cost, _BATCH_BYTES)
