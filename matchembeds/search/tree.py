"""The state of the bit-parallel search: one row of each array for each depth."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from matchembeds.domains import copy_domains
from matchembeds.jit import (
    hot_kernel,
    integers,
    kernel,
    table,
    undefined,
    unset_words,
)
from matchembeds.lanes import (
    LANES,
    Words,
    filled,
    load,
    popcount,
    store,
)
from matchembeds.search.matching import Matching, empty_matching
from matchembeds.search.model import Model
from matchembeds.search.path import (
    DEPTH,
    WIDTH,
    Path,
    new_path,
)
from matchembeds.structure import MAX_ARITY, Integers

UNTIL_MATCHING, MATCHING_INTERVAL, CREDIT = range(3)  # the entries of `Tree.hall`
MATCHING_COST = 32  # in nodes


class Tree(NamedTuple):
    path: Path
    domains: Words  # by depth
    unassigned: Words  # by depth; the element branched on there is still a member
    weights: Integers  # by depth: each element's weight to the unassigned ones
    choices: Words  # by depth: the values to try
    links: Words  # by depth and block: pairs of an offset in the target's table and a lane mask
    link_counts: Words  # by depth and block
    opened_at: NDArray[np.int64]  # by depth: the node count on arrival
    sizes: Words  # the size of each domain of the newest node
    scratch: Words  # two columns, each a set of values
    matching: Matching
    hall: Integers  # how often to test Hall's condition; see `hall`
    images: Integers  # scratch for lookups, otherwise -1
    owners: Integers  # likewise
    fact: Integers  # scratch for lookups


@kernel
def new_tree(model: Model, source_symmetries: Integers, target_symmetries: Integers) -> Tree:
    source, values = model.tables.source, model.tables.target.shape[1]
    size, (height, width), blocks = source.shape[1], model.domains.shape, source.shape[2]
    depths, most_links = size + 1, len(source) * source.shape[3]
    tree = Tree(
        new_path(size, values, source_symmetries, target_symmetries),
        unset_words(depths * height * width).reshape((depths, height, width)),
        unset_words(depths * blocks).reshape((depths, blocks)),
        table(depths, width),
        unset_words(depths * (values + 2)).reshape((depths, values + 2)),
        unset_words(depths * blocks * most_links * 2).reshape((depths, blocks, most_links * 2)),
        unset_words(depths * blocks).reshape((depths, blocks)),
        np.zeros(depths, np.int64),
        unset_words(width),
        unset_words(2 * height).reshape((height, 2)),
        empty_matching(size, values),
        integers(3),
        undefined(size),
        undefined(values if model.has_lookups else 0),
        integers(MAX_ARITY),
    )
    replant(model, tree)
    return tree


@hot_kernel
def replant(model: Model, tree: Tree) -> None:
    """Start again from the root."""
    copy_domains(model.domains, tree.domains[0])
    for block in range(tree.links.shape[1]):
        sizes, weights = filled(tree.sizes, 0), filled(tree.weights, 0)
        for word in range(len(model.domains)):
            sizes += popcount(load(model.domains, (word, block * LANES)))
        for element in range(len(tree.images)):
            weights += load(model.weights, (element, block * LANES))
        store(tree.sizes, block * LANES, sizes)
        store(tree.weights, (0, block * LANES), weights)
        tree.unassigned[0, block] = (1 << min(LANES, len(tree.images) - block * LANES)) - 1
    tree.hall[MATCHING_INTERVAL] = tree.hall[UNTIL_MATCHING] = MATCHING_COST
    tree.hall[CREDIT] = 8
    tree.path.counters[DEPTH], tree.path.levels[0, WIDTH] = 0, -1
