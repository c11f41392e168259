"""How fast files are read and written, structures are built, and the command line starts.

python -m benchmarks.formats [--edges N] [--first-run]
"""

import argparse
import functools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from matchembeds.formats import FORMATS, read_structures, write_structures
from matchembeds.formats.graphs import from_networkx, to_networkx
from matchembeds.formats.labels import UNLABELLED, Graph, both_ways
from matchembeds.structure import Structure

NETWORKX_SHARE = 50  # whatever goes through networkx is timed on graphs this many times smaller


def least_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def ternary(size: int) -> Structure:
    """Like the target of a published ternary instance, which has 30 elements."""
    random = np.random.default_rng(size)
    relations = {
        f"p_{arity}_{number}": np.argwhere(random.random((size,) * arity) < 0.93)
        for arity in (1, 2, 3)
        for number in range(3)
    }
    return Structure.from_arrays(range(1, size + 1), relations)


@functools.lru_cache(maxsize=1)
def sparse_graph(edges: int, vertex_labels: bool, edge_labels: bool) -> Structure:
    """A random graph of mean degree 10, with 20 vertex labels and 4 edge labels if asked."""
    random, size = np.random.default_rng(edges), edges // 5
    rows = random.integers(size, size=(edges, 2), dtype=np.int32)
    vertices = np.array_split(random.permutation(size).astype(np.int32), 20 * vertex_labels or 1)
    labelled = {str(label): part for label, part in enumerate(vertices) if vertex_labels}
    arcs = {UNLABELLED: both_ways(rows)}
    if edge_labels:
        arcs = {str(label): both_ways(part) for label, part in enumerate(np.array_split(rows, 4))}
    return Graph(range(size), labelled, arcs).to_structure()


def files(edges: int) -> Iterator[tuple[str, Structure]]:
    """Names of files with their content, at the usual size and at ten times that."""
    for size in (30, 65):
        for suffix in ("", ".gz", ".xz"):
            yield f"ternary.struct{suffix}", ternary(size)
    for count in (edges, 10 * edges):
        for name in ("struct", "lad", "directedlad", "csv", "dimacs"):
            yield f"plain{FORMATS[name].extensions[0]}", sparse_graph(count, False, False)
        for name in ("vertexlabelledlad", "graph"):
            yield f"labelled{FORMATS[name].extensions[0]}", sparse_graph(count, True, False)
        yield "labelled.llad", sparse_graph(count // 2, True, True)
        yield "labelled.graphml", sparse_graph(count // NETWORKX_SHARE, True, False)


def time_files(folder: Path, edges: int) -> None:
    print("| file | facts | MB | write, s | read, s |\n| --- | ---: | ---: | ---: | ---: |")
    for name, structure in files(edges):
        path, repeats = folder / name, 3 if structure.fact_count < 2_000_000 else 2
        writing = least_seconds(functools.partial(write_structures, path, [structure]), repeats)
        reading = least_seconds(functools.partial(read_structures, path), repeats)
        size = f"{structure.fact_count:,} | {path.stat().st_size / 1e6:.2f}"
        print(f"| {name} | {size} | {writing:.3f} | {reading:.3f} |", flush=True)
    for count in (edges // NETWORKX_SHARE, 10 * edges // NETWORKX_SHARE):
        structure = sparse_graph(count, True, False)
        writing = least_seconds(functools.partial(to_networkx, structure), 3)
        reading = least_seconds(functools.partial(from_networkx, to_networkx(structure)), 3)
        print(f"| networkx | {structure.fact_count:,} | | {writing:.3f} | {reading:.3f} |")


def time_building(facts: int) -> None:
    print("\n| `Structure` from | facts | s |\n| --- | ---: | ---: |")
    for count in (facts // 10, facts):
        rows = np.random.default_rng(count).integers(count // 5, size=(count, 5))
        pairs = rows[:, :2]
        for name, build in {
            "tuples": functools.partial(Structure, {"e": list(map(tuple, pairs.tolist()))}),
            "an array of elements": functools.partial(Structure, {"e": pairs}),
            "positions": functools.partial(Structure.from_arrays, range(count), {"e": pairs}),
            "the same, arity 5": functools.partial(
                Structure.from_arrays, range(count), {"r": rows}
            ),
        }.items():
            print(f"| {name} | {count:,} | {least_seconds(build, 3):.4f} |")


def time_start(folder: Path, first_run: bool) -> None:
    tiny = folder / "tiny.struct"
    tiny.write_text("{p(1), q(1, 2), q(1, 3)} {p(a), q(a, b), q(a, c), q(c, b)}")

    # pip compiles bytecode when it installs; here the first of the repeats does.
    bytecode = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}

    def command(*words: str, **environment: str) -> Callable[[], object]:
        line = [sys.executable, "-m", "matchembeds", *words]
        variables = os.environ | bytecode | environment
        return lambda: subprocess.run(line, env=variables, check=True, capture_output=True)

    print("\n| command | s |\n| --- | ---: |")
    print(f"| `--help` | {least_seconds(command('--help'), 5):.3f} |")
    print(f"| `solve` on a tiny file | {least_seconds(command('solve', str(tiny)), 5):.3f} |")
    if first_run:
        uncached = command("solve", str(tiny), NUMBA_CACHE_DIR=str(folder / "kernels"))
        print(f"| the same, the first time ever | {least_seconds(uncached, 1):.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", type=int, default=500_000, help="each edge is two facts")
    parser.add_argument("--first-run", action="store_true", help="also compile every kernel anew")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        time_files(Path(folder), arguments.edges)
        time_building(2 * arguments.edges)
        time_start(Path(folder), arguments.first_run)


if __name__ == "__main__":
    main()
