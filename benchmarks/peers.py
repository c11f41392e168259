"""Timing the C++ programs that are not in the table of solvers, and printing rows of results."""

import re
import subprocess
import tempfile
import time
from pathlib import Path

import networkx as nx
import numpy as np

from matchembeds import Instance, Status, Structure, export_pair


def time_authors(program: Path, instance: Instance, timeout: float) -> tuple[Status, float]:
    """Murphy and Kincaid's `match-embeds`, less its time to start and to read the target."""
    with tempfile.TemporaryDirectory() as folder:
        pair, baseline = Path(folder, "pair.struct"), Path(folder, "baseline.struct")
        export_pair(pair, *instance)
        export_pair(baseline, Structure({"absent": [(0,)]}), instance.target)
        reading = min(_run([program, baseline], 60)[1] for _ in range(2))
        try:
            output, seconds = _run([program, pair], timeout + reading)
        except subprocess.TimeoutExpired:
            return Status.TIMEOUT, timeout
    return {"True": Status.SAT, "False": Status.UNSAT}[output.strip()], seconds - reading


def time_rapids(program: Path, query: Path, target: Path, method: str) -> tuple[int, float]:
    """SubgraphMatching's count and its own query time, with `method` as `FILTER/ORDER/ENGINE`."""
    filter_, order, engine = method.split("/")
    flags = ["-filter", filter_, "-order", order, "-engine", engine, "-num", "MAX"]
    output, _ = _run([program, "-d", target, "-q", query, *flags], 600)
    report = dict(re.findall(r"^(#Embeddings|Total time)[^:]*: (\S+)", output, re.MULTILINE))
    return int(report["#Embeddings"]), float(report["Total time"])


def _run(command: list[str | Path], timeout: float) -> tuple[str, float]:
    started = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, timeout=timeout, check=True)
    return done.stdout, time.perf_counter() - started


def shuffled(graph: nx.Graph[int], chance: np.random.Generator) -> Structure:
    """An undirected graph, numbered at random so that its construction gives nothing away."""
    numbers = dict(zip(graph, chance.permutation(len(graph)).tolist(), strict=True))
    edges = np.array([(numbers[a], numbers[b]) for a, b in graph.edges], np.int32).reshape(-1, 2)
    return Structure.from_arrays(range(len(graph)), {"e": np.vstack([edges, edges[:, ::-1]])})


def connected_part(graph: nx.Graph[int], size: int, chance: np.random.Generator) -> nx.Graph[int]:
    """A copy of a random connected part of the graph's largest component."""
    largest = sorted(nx.connected_components(graph), key=lambda part: len(set(part)))[-1]
    chosen = {int(chance.choice(sorted(largest)))}
    while len(chosen) < size:
        chosen.add(int(chance.choice(sorted(nx.node_boundary(graph, chosen)))))
    return graph.subgraph(chosen).copy()


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells: str) -> None:
    print_row(*cells)
    print_row(*["---"] * len(cells))
