"""How long each encoding takes to build and to hand to its solver, and how large it is.

python -m benchmarks.encoders [FILE...] [--solvers A,B]
"""

import argparse
import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.formats import least_seconds, sparse_graph
from matchembeds.encoders.backends.base import BackEnd
from matchembeds.encoders.preprocess import NoEmbeddingError
from matchembeds.formats import read_instances
from matchembeds.generators import PRESETS, sample
from matchembeds.problem import Instance, Options
from matchembeds.solvers import PAPER, available_solvers, get_solver
from matchembeds.structure import Structure

ONE_OF_EACH_KIND = "cadical,cryptominisat,ortools,gecode,vf2-rustworkx,glasgow"


def instances(paths: Sequence[Path]) -> Iterator[tuple[str, Instance]]:
    """The first pair of each file or, without files, a draw of each suite and two large graphs."""
    for path in paths:
        yield path.name, read_instances(path)[0]
    if paths:
        return
    for suite in "monadic", "binary", "ternary", "graphs":
        yield suite, sample(PRESETS[suite].model, 0, 0).instance
    ring = np.array([(a, (a + step) % 5) for a in range(5) for step in (1, -1)])
    pentagon = Structure.from_arrays(range(5), {"e": ring})
    for edges in 10_000, 100_000:
        yield f"5-cycle, {edges:,} edges", Instance(pentagon, sparse_graph(edges, False, False))


def measure(solver: BackEnd[Any], instance: Instance) -> list[str]:
    try:
        model = solver.encode(*instance)
        building = least_seconds(functools.partial(solver.encode, *instance), 2)
        handing = least_seconds(functools.partial(solver.submit, model, Options()), 1)
    except (MemoryError, NoEmbeddingError) as error:
        return [str(error), "", "", "", ""]
    times = [f"{1000 * seconds:,.1f}" for seconds in (building, handing)]
    return [*times, *(f"{count:,}" for count in model.size())]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, metavar="FILE")
    parser.add_argument("--solvers", default=ONE_OF_EACH_KIND, help="missing ones are left out")
    arguments = parser.parse_args()
    available = available_solvers()
    names = [name + kind for name in arguments.solvers.split(",") for kind in ("", PAPER)]
    print("| instance | solver | build, ms | hand over, ms | variables | constraints | size |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: |")
    for label, instance in instances(arguments.paths):
        for name in filter(available.__contains__, names):
            if isinstance(solver := get_solver(name), BackEnd):
                print("|", " | ".join([label, name, *measure(solver, instance)]), "|", flush=True)


if __name__ == "__main__":
    main()
