"""What counts as independent: one of each family of copies, and each group as a whole."""

from dataclasses import dataclass

import numpy as np

from wordtide.text.tokens import offsets_of

FOLDS = 10
# How alike a group's documents are taken to be. It decides how many of them a test uses, and
# so its power; the test is valid either way, because it shuffles whole groups.
_KINSHIP = 0.05


@dataclass(frozen=True)
class Units:
    """Facts about each distinct document."""

    family: np.ndarray
    """The same number for documents that are copies of each other."""
    group: np.ndarray
    """Numbered from 0. A document with no group is a group of its own."""
    row: np.ndarray
    """The row that was drawn to stand for the document."""
    side: np.ndarray
    """That row's set, or its period."""
    weight: np.ndarray
    """Zero for all but one document of a family; a group's weights add up to one."""
    worth: np.ndarray
    """Like `weight`, but adding up to the number of documents that the group is worth."""
    chosen: np.ndarray
    """One document of each group, so these are independent."""
    tested: np.ndarray
    """As many documents of each group as it is worth, all from its chosen one's side."""
    fold: np.ndarray

    @property
    def independent(self) -> tuple[int, int]:
        """How many groups count in the reference and in the current set."""
        current = int(self.side[self.chosen].sum())
        return int(self.chosen.sum()) - current, current

    @property
    def sides(self) -> np.ndarray:
        """Each document's worth to the reference and to the current set, as two columns."""
        return np.column_stack([~self.side, self.side]) * self.worth[:, None]

    @property
    def grouped(self) -> bool:
        return bool((self.tested != self.chosen).any())


def find_units(
    document: np.ndarray,
    side: np.ndarray,
    groups: np.ndarray,
    copies: tuple[np.ndarray, np.ndarray] | None,
    seed: int,
) -> Units:
    """Draw the rows that count, given each row's distinct document, set and group.

    The draw is from both sets pooled: thinning each set by itself would leave a copy on both
    sides, and the sets would look different from a shuffle.
    """
    count = document.max(initial=-1) + 1
    family = np.arange(count) if copies is None else _components(copies, count)
    order = np.lexsort((np.maximum(groups, -1), side, document))  # whatever the rows' order
    order = order[np.random.default_rng(seed).permutation(len(order))]
    row = order[np.unique(document[order], return_index=True)[1]]
    leaders = order[np.sort(np.unique(family[document[order]], return_index=True)[1])]
    _, first, group = np.unique(groups[leaders], return_index=True, return_inverse=True)
    group = np.argsort(np.argsort(first))[group]  # numbered in the order of the draw
    first, sizes = np.sort(first), np.bincount(group)
    worths = np.round(sizes / (1 + (sizes - 1) * _KINSHIP))

    beside = np.flatnonzero(side[leaders] == side[leaders[first]][group])
    beside = beside[np.argsort(group[beside], kind="stable")]
    place = np.arange(len(beside)) - offsets_of(np.bincount(group[beside]))[group[beside]]

    def spread(at: np.ndarray, values: np.ndarray | bool, dtype: type) -> np.ndarray:
        whole: np.ndarray = np.zeros(count, dtype)
        whole[at] = values
        return whole

    leading = document[leaders]
    group_of = spread(family[leading], group, np.int64)[family]
    return Units(
        family=family,
        group=group_of,
        row=row,
        side=side[row],
        weight=spread(leading, 1 / sizes[group], np.float32),
        worth=spread(leading, (worths / sizes)[group], np.float32),
        chosen=spread(leading[first], True, bool),
        tested=spread(leading[beside], place < worths[group[beside]], bool),
        fold=leading[first][group_of] % FOLDS,
    )


def _components(pairs: tuple[np.ndarray, np.ndarray], count: int) -> np.ndarray:
    """The lowest document that each is linked to. SciPy's takes longer to import than this runs."""
    lowest = np.arange(count)
    while (ends := np.sort(lowest[np.array(pairs)], axis=0)).size and (ends[0] < ends[1]).any():
        np.minimum.at(lowest, ends[1], ends[0])
        while (lowest[lowest] != lowest).any():
            lowest = lowest[lowest]
    return lowest
