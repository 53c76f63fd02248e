"""Topics at every size: the clusters, joined step by step where their documents are linked."""

import numpy as np

from wordtide.drift.neighbours import indicator
from wordtide.drift.space import Space

_LEAST_LINK = 0.03  # the part of its links that a node must share with the one that it joins


def topic_tree(space: Space, least_lift: float = 0.25) -> np.ndarray:
    """A matrix of nodes by the last view's clusters, with ones where a node holds a cluster.

    Two nodes join if they have `least_lift` times the links of two that mix at random.
    """
    view = space.views[-1]
    count = view.clusters.max() + 1
    members = indicator(view.clusters, count)
    links = (members @ (view.step + 2 * space.word_step) @ members.T).toarray().astype(np.float64)
    links += links.T
    degrees = links.sum(axis=1) + 1e-9
    total = degrees.sum()
    np.fill_diagonal(links, 0)
    held = np.eye(count, dtype=np.float32)
    nodes = list(held.copy())

    def lifts(rows: int | slice) -> np.ndarray:
        own = degrees[rows, None]
        lift = links[rows] * total / (own * degrees)
        return lift * (links[rows] >= _LEAST_LINK * np.minimum(own, degrees))

    lift = lifts(slice(None))
    while lift.max() >= least_lift:
        first, second = divmod(int(lift.argmax()), count)
        links[first] += links[second]
        links[:, first] += links[:, second]
        links[second] = links[:, second] = links[first, first] = 0
        degrees[first] += degrees[second]
        lift[second] = lift[:, second] = 0
        lift[first] = lift[:, first] = lifts(first)
        held[first] += held[second]
        nodes.append(held[first].copy())
    return np.array(nodes)
