"""Compiling every kernel of `auto`, or reading it from the cache, by using each once."""

import functools
import math

from matchembeds.check import load_checker
from matchembeds.jit import load_side_by_side
from matchembeds.problem import Options
from matchembeds.search.engines import Engine, SparseEngine, TreeEngine
from matchembeds.search.implied import with_implied_facts
from matchembeds.search.inversion import Inversion
from matchembeds.search.model import build_model
from matchembeds.search.openings import load_openings
from matchembeds.search.outcome import Budget
from matchembeds.search.path import COUNT, share_left
from matchembeds.search.portfolio import LocalSearch
from matchembeds.search.preparation import reduce
from matchembeds.search.quick import count_quickly, decide_quickly
from matchembeds.search.root import new_root
from matchembeds.search.symmetry import find_symmetries
from matchembeds.structure import Structure

_PATH = Structure({"e": [(0, 1), (1, 2)]})


@functools.cache
def load_kernels() -> None:
    load_side_by_side(load_search_on_tables, load_all_else)


def load_search_on_tables() -> None:
    decide_quickly(_PATH, _PATH, False, 1)
    root = new_root(_PATH, _PATH, False)
    model = build_model(root.pair, root.domains)
    _step(TreeEngine(model, COUNT))
    LocalSearch(model, 0).advance(1, Budget(Options()))
    load_openings(model)


def load_all_else() -> None:
    load_checker()
    count_quickly(_PATH, _PATH, False)
    root = new_root(_PATH, _PATH, False)
    _step(SparseEngine(root, COUNT))
    reduce(root, Budget(Options()))
    Inversion(root).advance_to(math.inf, Budget(Options()))
    with_implied_facts(_PATH, _PATH)
    find_symmetries(_PATH, Budget(Options()))


def _step(engine: Engine) -> None:
    engine.restart()
    engine.advance(1, Budget(Options()))
    share_left(engine.path)
