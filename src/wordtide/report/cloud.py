"""A word cloud. The text stays text, so the viewer's fonts draw it in any script."""

import math
import unicodedata
from collections.abc import Mapping
from html import escape

import numpy as np

from wordtide.errors import InputError, require
from wordtide.files import PathLike, atomic_write, extension

MOST_WORDS = 60
_WIDTH, _HEIGHT, _CELL = 800, 400, 4
_SMALLEST, _LARGEST = 13, 76
_LONGEST = 40  # characters
_COLOURS = ("#2563a8", "#1b2430", "#1f7a5a", "#586374")
_STRONG = "#c8481b"
_FONTS = "Arial, Helvetica, 'Liberation Sans', 'Noto Sans', 'DejaVu Sans', sans-serif"
# Advances in ems, near those of the fonts above. `textLength` takes up the difference.
_ADVANCES = {
    **dict.fromkeys("ijl'", 0.23),
    **dict.fromkeys("ftI .,:-", 0.29),
    "r": 0.34,
    **dict.fromkeys("cksvxyz", 0.5),
    **dict.fromkeys("mwMWжмфшщыю", 0.78),
}


def cloud_svg(weights: Mapping[str, float]) -> str:
    """The words of highest positive weight, each with an area that grows with its weight."""
    ranked = sorted(
        ((_printable(word), weight) for word, weight in weights.items() if 0 < weight < math.inf),
        key=lambda item: (-item[1], item[0]),
    )
    ranked = [(word, weight) for word, weight in ranked if _ems(word)][:MOST_WORDS]
    taken = np.zeros((_HEIGHT // _CELL, _WIDTH // _CELL), np.int32)
    largest = _largest_size(ranked) if ranked else 0
    marks = []
    for rank, (word, weight) in enumerate(ranked):
        strength, ems = math.sqrt(weight / ranked[0][1]), _ems(word)
        size = max(_SMALLEST, largest * strength)
        while size >= _SMALLEST and not (place := _place(taken, ems * size, size)):
            size *= 0.85
        if size < _SMALLEST or place is None:
            continue
        colour = _STRONG if strength > 0.7 and rank < 6 else _COLOURS[rank % len(_COLOURS)]
        marks.append(
            f'<text x="{place[0]:.0f}" y="{place[1] + 0.33 * size:.0f}" font-size="{size:.1f}" '
            f'textLength="{ems * size:.0f}" lengthAdjust="spacingAndGlyphs" '
            f'style="fill:{colour}">{escape(word)}</text>'
        )
    label = escape(", ".join(word for word, _ in ranked[:10]))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" '
        f'aria-label="Word cloud: {label}" font-family="{_FONTS}" text-anchor="middle">'
        f"{''.join(marks)}</svg>"
    )


def check_cloud_format(path: PathLike | None) -> None:
    """Fail before any work if `save_cloud` could not write this format."""
    if path is None:
        return
    if not str(path).lower().endswith((".png", ".svg")):
        raise InputError(f"Cannot write the word cloud {path}: end its name with .png or .svg.")
    if extension(path) == ".png":
        require("resvg_py", extra="png")


def save_cloud(weights: Mapping[str, float], path: PathLike) -> None:
    """Write the cloud as SVG, or as a PNG drawn with the fonts of this machine."""
    check_cloud_format(path)
    svg = cloud_svg(weights)
    picture = svg.encode() if extension(path) == ".svg" else _png(svg)
    with atomic_write(path) as file:
        file.write(picture)


def _png(svg: str) -> bytes:
    from resvg_py import svg_to_bytes

    picture, blank = (
        bytes(svg_to_bytes(svg_string=drawing, background="#ffffff", width=2 * _WIDTH))
        for drawing in (svg, cloud_svg({}))
    )
    if picture == blank and "<text" in svg:
        raise InputError(
            "No font was found to draw the word cloud. Install Liberation, Noto or DejaVu Sans, "
            "or write .svg instead."
        )
    return picture


def _largest_size(ranked: list[tuple[str, float]]) -> float:
    """The size of the first word at which all of them cover about half of the picture."""
    area = sum((_ems(word) + 0.4) * 1.2 * weight / ranked[0][1] for word, weight in ranked)
    return min(_LARGEST, math.sqrt(0.5 * _WIDTH * _HEIGHT / area))


def _place(taken: np.ndarray, width: float, size: float) -> tuple[float, float] | None:
    """Take the free box nearest to the middle, and return its centre."""
    rows, columns = math.ceil(1.2 * size / _CELL), math.ceil((width + 0.4 * size) / _CELL)
    sums = np.pad(taken.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))
    bands = sums[rows:] - sums[:-rows]
    tops, lefts = np.nonzero(bands[:, columns:] == bands[:, :-columns])
    if not len(tops):
        return None
    x, y = (lefts + columns / 2) * _CELL, (tops + rows / 2) * _CELL
    best = np.argmin((x / _WIDTH - 0.5) ** 2 + (y / _HEIGHT - 0.5) ** 2)
    taken[tops[best] : tops[best] + rows, lefts[best] : lefts[best] + columns] = 1
    return x[best], y[best]


def _printable(word: str) -> str:
    """Without the characters that XML forbids."""
    kept = "".join(c for c in word if unicodedata.category(c) not in ("Cc", "Cs", "Cn")).strip()
    return kept if len(kept) <= _LONGEST else kept[: _LONGEST - 1] + "…"


def _ems(word: str) -> float:
    def advance(character: str) -> float:
        if unicodedata.category(character) in ("Mn", "Me", "Cf"):
            return 0
        if unicodedata.east_asian_width(character) in "WF":
            return 1
        return _ADVANCES.get(character, 0.69 if character.isupper() else 0.56)

    return sum(map(advance, word))
