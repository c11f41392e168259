"""Counting against SubgraphMatching, networkx and rustworkx, and searching a large target."""

import argparse
import csv
import json
import operator
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import psutil
import rustworkx

from benchmarks.peers import connected_part, print_header, print_row, shuffled, time_rapids
from matchembeds import Structure, count_embeddings, prepare, read_structure, write_structure
from matchembeds.api import load_kernels
from matchembeds.errors import WrongAnswerError
from matchembeds.formats.graphs import from_networkx

Graph = Any
Run = tuple[int, float]  # a count, and the seconds that it took
_RAPIDS_METHODS = [
    "CFL/RI/LFTJ",
    "GQL/RI/LFTJ",
    "CFL/CFL/EXPLORE",
    "LDF/RI/LFTJ",
    "NLF/RI/EXPLORE",
    "DPiso/DPiso/DPiso",
]


def timed(count: Callable[[], int]) -> Run:
    started = time.perf_counter()
    return count(), time.perf_counter() - started


def total_time(runs: list[Run], expected: list[int]) -> float:
    if [count for count, _ in runs] != expected:
        raise WrongAnswerError("the counts differ")
    return sum(seconds for _, seconds in runs)


def print_comparison(work: str, peer: str, runs: list[Run], ours: list[Run]) -> None:
    expected = [count for count, _ in ours]
    theirs, total = total_time(runs, expected), total_time(ours, expected)
    ratios = [a[1] / b[1] for a, b in zip(runs, ours, strict=True)]
    print_row(
        work,
        f"{peer} {theirs:.2f} s, auto {1000 * total:.1f} ms",
        f"{theirs / total:,.1f}x; median {statistics.median(ratios):,.1f}x, "
        f"least {min(ratios):.1f}x",
    )


def hprd(folder: Path, rapids: Path | None, methods: list[str]) -> None:
    with (folder / "expected.tsv").open() as lines:
        counts = {
            folder / row["query"]: int(row["count"])
            for row in csv.DictReader(lines, delimiter="\t")
        }
    target, expected = prepare(read_structure(folder / "HPRD.graph")), list(counts.values())
    queries = [read_structure(path) for path in counts]
    ours = total_time(
        [timed(partial(count_embeddings, query, target)) for query in queries], expected
    )
    print_row(f"HPRD, {len(counts)} queries, all counts right", f"auto {1000 * ours:.1f} ms", "")
    for method in methods if rapids else ():
        assert rapids is not None
        runs = [time_rapids(rapids, path, folder / "HPRD.graph", method) for path in counts]
        theirs = total_time(runs, expected)
        print_row(
            "the same", f"SubgraphMatching {method} {1000 * theirs:.1f} ms", f"{theirs / ours:.1f}x"
        )


def mixed_problems(seed: int) -> Iterator[tuple[Graph, Graph]]:
    """Sparse and dense targets, each bare and labelled, with patterns cut out of them."""
    chance = np.random.default_rng(seed)
    for target, pattern_size, labels in [
        (nx.gnm_random_graph(600, 1200, seed), 5, 1),
        (nx.gnm_random_graph(1500, 6000, seed), 6, 4),
        (nx.barabasi_albert_graph(150, 2, seed), 4, 1),
        (nx.barabasi_albert_graph(800, 3, seed), 6, 8),
        (nx.random_geometric_graph(200, 0.09, seed=seed), 5, 1),
        (nx.random_geometric_graph(600, 0.08, seed=seed), 7, 5),
        (nx.gnp_random_graph(22, 0.5, seed), 5, 1),
        (nx.gnp_random_graph(60, 0.4, seed), 6, 4),
    ]:
        for vertex, attributes in target.nodes(data=True):
            attributes.clear()
            if labels > 1:
                target.nodes[vertex]["label"] = int(chance.integers(labels))
        for _ in range(2):
            yield connected_part(target, pattern_size, chance), target


def count_networkx(pattern: Graph, target: Graph) -> int:
    labelled = any(attributes for _, attributes in pattern.nodes(data=True))
    same = nx.isomorphism.categorical_node_match("label", None) if labelled else None
    return sum(
        1 for _ in nx.isomorphism.GraphMatcher(target, pattern, same).subgraph_monomorphisms_iter()
    )


def count_rustworkx(id_order: bool, pattern: Graph, target: Graph) -> int:
    same = operator.eq if pattern[0] is not None else None
    found = rustworkx.vf2_mapping(
        target, pattern, node_matcher=same, id_order=id_order, subgraph=True, induced=False
    )
    return sum(1 for _ in found)


def as_rustworkx(graph: Graph) -> Graph:
    result: Graph = rustworkx.PyGraph(multigraph=False)
    numbers = {vertex: result.add_node(label) for vertex, label in graph.nodes(data="label")}
    result.add_edges_from_no_data([(numbers[a], numbers[b]) for a, b in graph.edges])
    return result


def mix(seed: int) -> None:
    """Each library gets graphs of its own type, already built. Ours are not yet indexed."""
    problems = list(mixed_problems(seed))
    ours = [timed(partial(count_embeddings, *map(from_networkx, pair))) for pair in problems]
    peers = {
        "networkx": [timed(partial(count_networkx, *pair)) for pair in problems],
        "rustworkx": [
            min(
                timed(partial(count_rustworkx, order, *map(as_rustworkx, pair)))
                for order in (False, True)
            )
            for pair in problems
        ],
    }
    for name, runs in peers.items():
        print_comparison(f"a mix of {len(problems)} counting problems", name, runs, ours)


def motifs(seed: int, rapids: Path | None, methods: list[str]) -> None:
    """Each connected graph on five vertices, and six on six, in four kinds of bare target."""
    chance = np.random.default_rng(seed)
    connected = [graph for graph in nx.graph_atlas_g()[1:] if nx.is_connected(graph)]
    five, six = ([graph for graph in connected if len(graph) == size] for size in (5, 6))
    patterns = [shuffled(graph, chance) for graph in five + six[:: len(six) // 6 + 1]]
    for name, graph in {
        "uniform": nx.gnm_random_graph(3000, 18_000, seed),
        "power-law": nx.powerlaw_cluster_graph(500, 3, 0.5, seed),
        "geometric": nx.random_geometric_graph(1500, 0.05, seed=seed),
        "dense": nx.gnp_random_graph(80, 0.3, seed),
    }.items():
        target = prepare(shuffled(graph, chance))
        ours = [timed(partial(count_embeddings, pattern, target)) for pattern in patterns]
        work = f"{len(patterns)} motifs in a {name} graph"
        if rapids is None:
            print_row(work, f"auto {sum(seconds for _, seconds in ours):.2f} s", "")
        else:
            theirs = [best_of_rapids(rapids, pattern, target, methods) for pattern in patterns]
            print_comparison(work, "SubgraphMatching", theirs, ours)


def best_of_rapids(rapids: Path, pattern: Structure, target: Structure, methods: list[str]) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "pattern.graph"), Path(folder, "target.graph")
        write_structure(files[0], pattern)
        write_structure(files[1], target)
        return min(time_rapids(rapids, *files, method) for method in methods)


def large_target(facts: int, arity: int, seed: int) -> None:
    """A cycle of 8 elements, planted in a random target, through the command line."""
    chance, size = np.random.default_rng(seed), facts // 5
    cycle = (np.arange(8)[:, None] + np.arange(arity)) % 8
    rows = np.vstack(
        [chance.integers(size, size=(facts, arity)), chance.choice(size, 8, False)[cycle]]
    )
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "source.struct"), Path(folder, "target.struct")
        write_structure(source, Structure.from_arrays(range(8), {"r": cycle}))
        write_structure(target, Structure.from_arrays(range(size), {"r": rows}))
        command: list[str | Path] = [
            sys.executable,
            "-m",
            "matchembeds",
            "solve",
            source,
            "--target",
            target,
            "--json",
        ]
        started = time.perf_counter()
        output, peak = run_measured(command)
        seconds = time.perf_counter() - started
    print_row(
        f"`solve`, 8 elements into {size:,}, {facts:,} facts of arity {arity}",
        json.loads(output)["status"],
        f"{seconds:.2f} s, {peak / 1e6:,.0f} MB",
    )


def run_measured(command: list[str | Path]) -> tuple[bytes, int]:
    """The output and the peak resident bytes, which `ru_maxrss` would mix up with the parent's."""
    peak = 0
    with psutil.Popen(command, stdout=subprocess.PIPE) as child:
        while child.poll() is None:
            peak = max(peak, child.memory_info().rss)
            time.sleep(0.005)
        return child.stdout.read(), peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder with the public hprd/")
    parser.add_argument("--rapids", type=Path, help="the program of RapidsAtHKUST/SubgraphMatching")
    parser.add_argument("--methods", nargs="+", default=_RAPIDS_METHODS)
    parser.add_argument("--seed", type=int, default=2027)
    settings = parser.parse_args()
    load_kernels()
    print_header("work", "measured", "result")
    if settings.data:
        hprd(settings.data / "hprd", settings.rapids, settings.methods)
    mix(settings.seed)
    motifs(settings.seed, settings.rapids, settings.methods)
    for arity in 2, 3:
        for facts in 10**6, 10**7:
            large_target(facts, arity, settings.seed)


if __name__ == "__main__":
    main()
