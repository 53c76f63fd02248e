"""What goes into a benchmark set: its years, stars, sizes and marker words."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from wordtide.amore.opinion import is_one_word
from wordtide.errors import InputError, listed
from wordtide.text.tokens import fold


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The defaults are AMORE-1's. Years are the first and the last, both included."""

    name: str = "custom"
    reference_years: tuple[int, int] = (2000, 2004)
    current_years: tuple[int, int] = (2005, 2005)
    reference_size: int = 10_000
    unchanged_size: int = 9_000
    planted_size: int = 1_000
    negative_stars: tuple[int, ...] = (1, 2)
    positive_stars: tuple[int, ...] = (4, 5)
    markers: int | Sequence[str] = 4
    """The words, or how many to find."""
    most_in_negative: int = 0
    """The most distinct markers that a negative review may hold."""
    least_in_positive: int = 1

    def __post_init__(self) -> None:
        if not self.name.replace("-", "").replace("_", "").isalnum():
            raise InputError(f"A recipe's name is letters, digits and dashes; got {self.name!r}.")
        for field in ("reference_years", "current_years"):
            first, last = getattr(self, field)
            if first > last:
                raise InputError(f"{_option(field)} runs backwards, from {first} to {last}.")
        for field in ("reference_size", "unchanged_size", "planted_size"):
            if getattr(self, field) < 1:
                raise InputError(f"{_option(field)} must be 1 or more; got {getattr(self, field)}.")
        negative, positive = set(self.negative_stars), set(self.positive_stars)
        if (
            not (negative and positive)
            or negative & positive
            or (negative | positive) - {1, 2, 4, 5}
        ):
            raise InputError(
                "--negative-stars and --positive-stars must each have their own stars among 1, 2, "
                f"4 and 5; got {sorted(negative)} and {sorted(positive)}."
            )
        count = self.markers if isinstance(self.markers, int) else len(self.marker_words())
        if not 0 <= self.most_in_negative < self.least_in_positive <= count:
            raise InputError(
                f"--most-in-negative ({self.most_in_negative}) must be under --least-in-positive "
                f"({self.least_in_positive}), which cannot pass the number of --markers ({count})."
            )

    def marker_words(self) -> pl.Series:
        """The markers that were given, as the tokeniser spells them."""
        assert not isinstance(self.markers, int)
        given = [self.markers] if isinstance(self.markers, str) else list(self.markers)
        words = fold(pl.Series("word", given, pl.String)).str.strip_chars()
        if len(wrong := words.filter(~is_one_word(words))):
            raise InputError(f"Each of --markers must be one word; got {listed(wrong)}.")
        return words.unique(maintain_order=True)


def _option(field: str) -> str:
    return "--" + field.replace("_", "-")


RECIPES = {
    "amore-1": Recipe(name="amore-1"),
    "amore-2": Recipe(
        name="amore-2",
        reference_years=(2006, 2007),
        current_years=(2008, 2008),
        markers=10,
        most_in_negative=1,
        least_in_positive=5,
    ),
}


def choose_recipe(recipe: str | Recipe) -> Recipe:
    if isinstance(recipe, Recipe):
        return recipe
    if recipe.lower() not in RECIPES:
        raise InputError(f"--recipe must be one of {listed([*RECIPES, 'none'])}; got {recipe!r}.")
    return RECIPES[recipe.lower()]
