"""A comparison as one HTML page."""

from typing import Any

import numpy as np

from wordtide.drift.result import Comparison, DocumentMap
from wordtide.report import sentences
from wordtide.report.cloud import cloud_svg
from wordtide.report.html import render

# fmt: off
COLOURS = (
    "#d1491b", "#8a3fb0", "#12806a", "#b8860b", "#1554c0", "#c22f74",
    "#4f7d18", "#0e86a8", "#7a4b2a", "#5451d0", "#a3282d", "#55636f",
)
# fmt: on
_WIDTH, _HEIGHT, _MARGIN = 1000, 600, 30


def comparison_page(result: Comparison) -> str:
    cloud = cloud_svg(result.cloud) if len(result.cloud) >= 3 else None
    picture = result.map and _picture(result.map)
    return render(
        "comparison.html", result=result, say=sentences, colours=COLOURS, cloud=cloud, map=picture
    )


def _picture(documents: DocumentMap) -> dict[str, Any]:
    """The map in pixels: one path of dots for each kind of document."""
    points = documents.points.select("x", "y").to_numpy()
    low, high = np.quantile(points, [0.001, 0.999], axis=0)
    room = np.array([_WIDTH, _HEIGHT]) - 2 * _MARGIN

    def pixels(places: np.ndarray) -> np.ndarray:
        scaled = _MARGIN + (places - low) / np.maximum(high - low, 1e-9) * room
        return np.clip(scaled, 4, room + 2 * _MARGIN - 4).round().astype(int)

    layers, labels = [], []
    groups = documents.points.partition_by("theme", "flagged", "is_current", as_dict=True)
    for (theme, flagged, is_current), group in sorted(groups.items()):
        dots = "".join(f"M{x} {y}h0" for x, y in pixels(group.select("x", "y").to_numpy()))
        layers.append({"theme": theme, "flagged": flagged, "current": is_current, "dots": dots})
    for (theme,), group in documents.points.partition_by("theme", as_dict=True).items():
        if theme:
            own = pixels(group.select("x", "y").to_numpy())[:200]
            crowded = (np.abs(own[:, None] - own).sum(axis=2) < 50).sum(axis=1).argmax()
            x, y = own[crowded]
            labels.append({"theme": theme, "x": x, "y": y - 26 if y > 50 else y + 26})
    rings = ("M" + "L".join(f"{x} {y}" for x, y in pixels(r)) + "Z" for r in documents.outlines)
    return {"layers": layers, "labels": labels, "outline": "".join(rings)}
