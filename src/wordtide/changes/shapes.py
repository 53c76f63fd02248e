"""The shape of a feature's course in time: a step, a burst or a trend."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from wordtide.drift.gtest import margin, signed_g

Kind = Literal["step", "burst", "trend"]

_LEAST_RATIO = 1.5
_COMMONEST = 0.4  # a feature that is this common even at its lowest is the corpus itself
_EDGES = {"burst": 4, "trend": 2}  # of G, which each must gain over a step for its second date
_SHORTEST_TREND = 4  # periods
_GRID = 40  # dates tried for each end of a trend


@dataclass(frozen=True)
class Shape:
    kind: Kind
    start: int
    """The first period of the change."""
    stop: int
    """The period after a burst's or a trend's last; for a step, the number of periods."""
    g: float
    """The evidence against a constant rate, negative for a fall."""

    def is_event(self, count: int) -> bool:
        """Whether it is a brief burst among so many periods."""
        return self.kind == "burst" and _is_brief(self.stop - self.start, count)

    def windows(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The periods that show the state before, and those that show the change."""
        periods = np.arange(count)
        if self.kind == "trend":
            return periods < self.start, periods >= self.stop - 1
        during = (periods >= self.start) & (periods < self.stop)
        return periods < self.start if self.start else ~during, during


def _stretches(count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Runs of periods: those that go on to the end, and then shorter ones of a few lengths."""
    yield np.arange(1, count), np.full(count - 1, count)
    length = 1
    while length <= count // 2:
        starts = np.arange(1, count - length, max(length // 4, 1))
        if len(starts):
            yield starts, starts + length
        length = max(length + 1, length * 3 // 2)


def looks(count: int) -> int:
    """How many runs `scan` tries in so many periods."""
    return sum(len(starts) for starts, _ in _stretches(count))


def _evidence(
    counts: np.ndarray, sizes: np.ndarray, starts: np.ndarray, stops: np.ndarray
) -> np.ndarray:
    """Signed G of each run against all other periods, from running totals that start at zero."""
    inside, size = counts[..., stops] - counts[..., starts], sizes[stops] - sizes[starts]
    outside, rest = counts[..., -1:] - inside, sizes[-1] - size
    rates = outside / np.maximum(rest, 1e-9), inside / np.maximum(size, 1e-9)
    low, high = np.minimum(*rates), np.maximum(*rates)
    return (
        signed_g(outside, inside, rest, size) * (high >= _LEAST_RATIO * low) * (low <= _COMMONEST)
    )


def _running(counts: np.ndarray) -> np.ndarray:
    return np.cumulative_sum(counts, axis=-1, dtype=np.float64, include_initial=True)


def scan(counts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The best G of each row of counts, in two columns: of any step or burst, and of an event."""
    counts, running = _running(counts), _running(sizes)
    best = np.zeros((len(counts), 2))
    for number, (starts, stops) in enumerate(_stretches(len(sizes))):
        g = _evidence(counts, running, starts, stops)
        g = (g if number else np.abs(g)).max(axis=1)
        columns = 2 if number and _is_brief(stops[0] - starts[0], len(sizes)) else 1
        best[:, :columns] = np.maximum(best[:, :columns], g[:, None])
    return best


def _is_brief(length: int, count: int) -> bool:
    return length <= max(count // 8, 1)


def fit(counts: np.ndarray, sizes: np.ndarray) -> Shape:
    """The shape that fits one feature's counts best. Every period must have documents."""
    count = len(sizes)
    totals = _running(counts), _running(sizes)
    g = _evidence(*totals, np.arange(1, count), np.full(count - 1, count))
    start = int(np.abs(g).argmax()) + 1
    step = Shape("step", start, count, float(g[start - 1]))
    if step.g < 0 and _is_brief(start, count) and count > 3:
        step = Shape("burst", 0, start, -step.g)  # it was under way when the data begins
    rivals = [_burst(*totals), _trend(counts, sizes)]
    best = max(rivals, key=lambda shape: abs(shape.g))
    # Real rates wobble more than chance, and a shape must gain more than that wobble.
    perfect = margin(counts, sizes).sum() - margin(counts.sum(), sizes.sum())
    wobble = max(1, (perfect - max(abs(best.g), abs(step.g))) / max(count - 3, 1))
    return best if abs(best.g) > abs(step.g) + _EDGES[best.kind] * min(wobble, 10) else step


def _burst(counts: np.ndarray, sizes: np.ndarray) -> Shape:
    count = len(sizes) - 1
    best = Shape("burst", 0, 0, 0)
    for starts, stops in list(_stretches(count))[1:]:
        g = _evidence(counts, sizes, starts, stops)
        if g.max() > best.g:
            best = Shape("burst", int(starts[g.argmax()]), int(stops[g.argmax()]), float(g.max()))
    # The scan tries only some lengths, so each edge is then moved to its best place.
    for moves_start in (True, False, True) if best.g else ():
        edges = np.arange(1, best.stop) if moves_start else np.arange(best.start + 1, count)
        starts, stops = np.broadcast_arrays(
            *((edges, best.stop) if moves_start else (best.start, edges))
        )
        g = _evidence(counts, sizes, starts, stops)
        best = Shape("burst", int(starts[g.argmax()]), int(stops[g.argmax()]), float(g.max()))
    return best


def _trend(counts: np.ndarray, sizes: np.ndarray) -> Shape:
    """The best straight slope between two level stretches, by weighted least squares."""
    count = len(sizes)
    edges = np.unique(np.linspace(0, count - 1, _GRID).round())
    first, last = (ends.ravel() for ends in np.meshgrid(edges, edges, indexing="ij"))
    long = last - first >= max(_SHORTEST_TREND, count // 6)
    if not long.any():
        return Shape("trend", 0, 0, 0)
    first, last = first[long, None], last[long, None]
    slope = np.clip((np.arange(count) - first) / (last - first), 0, 1)
    rates, fitted = counts / sizes, np.full(slope.shape, 0.5)
    floor = 0.3 / sizes.sum()
    for _ in range(5):
        weights = sizes / np.maximum(fitted * (1 - fitted), 1 / sizes.mean() / 10)
        weights /= weights.sum(axis=1, keepdims=True)
        centred = slope - (weights * slope).sum(axis=1, keepdims=True)
        rise = (weights * centred) @ rates / (weights * centred**2).sum(axis=1)
        fitted = np.clip((weights @ rates)[:, None] + rise[:, None] * centred, floor, 1 - floor)
    g = 2 * (np.log(fitted) @ counts + np.log1p(-fitted) @ (sizes - counts))
    g -= margin(counts.sum(), sizes.sum())
    best = g.argmax()
    return Shape(
        "trend",
        int(first[best, 0]) + 1,
        int(last[best, 0]) + 1,
        float(np.sign(rise[best]) * max(g[best], 0)),
    )
