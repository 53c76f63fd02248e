"""A timeline as one HTML page."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wordtide.changes.result import Timeline
from wordtide.report import sentences, timeline_text
from wordtide.report.comparison_page import COLOURS
from wordtide.report.html import render

_MOST_BARS = 500


def timeline_page(result: Timeline) -> str:
    periods = result.periods
    count = len(periods)
    doubtful = (periods["status"] != "ok").to_numpy()
    place = {day: at for at, day in enumerate(periods["period"])}
    ticks = np.unique(np.linspace(0, count - 1, 3).round().astype(int))
    pins = sorted((100 * (place[c.period] + 0.5) / count, i) for i, c in enumerate(result.changes))
    return render(
        "timeline.html",
        result=result,
        say=sentences,
        tell=timeline_text,
        colours=COLOURS,
        ticks=[periods["label"][int(at)] for at in ticks],
        pins=[{"left": left, "index": i, "level": n % 3} for n, (left, i) in enumerate(pins)],
        chart=lambda values: _bars(values, doubtful),
    )


def _bars(values: Sequence[float | None], doubtful: np.ndarray) -> dict[str, Any]:
    """Paths in a box of one unit a bar by 100. A bar of several periods shows their largest."""
    starts = np.arange(0, len(values), len(values) // _MOST_BARS + 1)
    heights = np.maximum.reduceat(np.nan_to_num(np.array(values, float)), starts)
    pale = np.minimum.reduceat(doubtful, starts)
    # A thin period's rate is mostly noise, and must not set the scale.
    top = heights[~pale].max(initial=0) or heights.max()
    scaled = np.minimum(100 * heights / (top or 1), 100)
    paths = [
        "".join(f"M{at + 0.08} 100v-{scaled[at]:.1f}h.84V100z" for at in np.flatnonzero(kept))
        for kept in (~pale & (scaled > 0), pale & (scaled > 0))
    ]
    return {"width": len(starts), "solid": paths[0], "pale": paths[1], "top": float(top)}
