"""`auto` and `matchembeds` against their peers, each on one core, set-up included.

A row that needs a missing program or the public data is left out. Glasgow is found on PATH.
"""

import argparse
import copy
import dataclasses
import itertools
import statistics
import timeit
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

from benchmarks.peers import connected_part, print_header, print_row, shuffled, time_authors
from matchembeds import Instance, Status, Structure, bench, embed, read_instances, scan
from matchembeds.errors import WrongAnswerError
from matchembeds.generators import draw, preset
from matchembeds.harness.cases import Case
from matchembeds.solvers import PEERS, available_solvers

Settings = argparse.Namespace
Cases = Sequence[Path | Instance]


def generated(name: str, count: int, seed: int) -> list[Instance]:
    recipe = dataclasses.replace(preset(name), seed=seed)
    return [draw(recipe, index, answer_nodes=0).instance for index in range(count)]


def published(settings: Settings, name: str) -> list[Path]:
    return scan([settings.data / "suites" / name]) if settings.data else []


def seconds_of(solver: str, instance: Instance, expected: Status, threads: int = 1) -> float:
    """One run on fresh copies, so that no index is left from an earlier one."""
    result = embed(*map(copy.copy, instance), solver=solver, timeout=100, threads=threads)
    if not result.decided or expected not in (result.status, Status.TIMEOUT):
        raise WrongAnswerError(f"{solver} answered {result.status}, and its peer {expected}")
    return result.seconds


def authors(settings: Settings) -> None:
    suites = {
        "generated binary": generated("binary", settings.count, settings.seed),
        "published ternary": [read_instances(path)[0] for path in published(settings, "ternary")],
    }
    for name, instances in suites.items() if settings.authors else ():
        rows = []
        for instance in instances:
            status, seconds = time_authors(settings.authors, instance, settings.timeout)
            ours = {
                solver: seconds_of(solver, instance, status) for solver in ("matchembeds", "auto")
            }
            rows.append({"finished": status != Status.TIMEOUT, "C++": seconds, **ours})
        if rows:
            runs = pd.DataFrame(rows)
            kept = runs[runs["finished"] & (runs["C++"] >= 0.1)].sum()
            print_row(
                name, f"of {len(runs)}, the C++ solves {runs['finished'].sum()}", "all solved"
            )
            for solver in ("matchembeds", "auto") if kept["finished"] else ():
                print_row(
                    f"{name}, the {kept['finished']:.0f} that take the C++ 0.1 s or more",
                    f"C++ {kept['C++']:.1f} s, {solver} {kept[solver]:.3g} s",
                    f"{kept['C++'] / kept[solver]:,.0f}x",
                )


def race(settings: Settings, cases: Cases, solvers: list[str]) -> pd.DataFrame:
    """Seconds by instance and solver, or NaN if it gave up. The runner checks the answers."""
    named = [case if isinstance(case, Path) else Case(str(k), case) for k, case in enumerate(cases)]
    runs = bench(named, solvers, timeout=settings.timeout, jobs=settings.jobs, progress=True)
    runs["seconds"] = runs["seconds"].where(runs["status"].isin(["sat", "unsat"]))
    return runs.pivot(index="instance", columns="solver", values="seconds")


def back_ends(settings: Settings) -> None:
    peers = [name for name in available_solvers() if name in settings.back_ends.split(",")]
    suites: dict[str, Cases] = {
        "generated binary": generated("binary", settings.count, settings.seed),
        **{
            f"published {name}": published(settings, name)
            for name in ("ternary", "monadic", "sparse")
        },
    }
    for name, cases in suites.items():
        if cases:
            par2 = race(settings, cases, ["auto", *peers]).fillna(2 * settings.timeout).mean()
            best = str(par2[peers].idxmin())
            measured = f"{best} {par2[best]:.3g} s, auto {par2['auto']:.3g} s"
            print_row(
                f"{name} ({len(cases)}), PAR-2", measured, f"{par2[best] / par2['auto']:,.1f}x"
            )


def against_glasgow(settings: Settings, name: str, cases: Cases) -> None:
    if not cases or "glasgow" not in available_solvers():
        return
    times = race(settings, cases, ["auto", "glasgow"])
    solved = times.count()
    print_row(
        f"{name} ({len(cases)})", f"Glasgow solves {solved['glasgow']}", f"auto {solved['auto']}"
    )
    for least in 0.2, 0:
        compared = times[times["glasgow"] > least].fillna(settings.timeout)
        means = compared.apply(statistics.geometric_mean)
        print_row(
            f"{name}, the {len(compared)} that Glasgow solves in over {least} s, geometric mean",
            f"Glasgow {means['glasgow']:.3g} s, auto {means['auto']:.3g} s",
            f"{means['glasgow'] / means['auto']:,.1f}x",
        )


def graphs(settings: Settings) -> None:
    against_glasgow(settings, "published graphs", published(settings, "graphs"))


def random_graphs(shapes: list[tuple[int, float, int, float]], seed: int) -> list[Instance]:
    chance = np.random.default_rng(seed)

    def graph(size: int, density: float) -> Structure:
        return shuffled(nx.gnp_random_graph(size, density, int(chance.integers(1 << 30))), chance)

    return [Instance(graph(n, a), graph(m, b)) for n, a, m, b in shapes]


def refutations(settings: Settings) -> None:
    shapes = [(20, 0.6, 150, 0.3), (30, 0.6, 100, 0.45), (22, 0.7, 60, 0.55), (30, 0.4, 150, 0.3)]
    against_glasgow(
        settings, "unsatisfiable random graphs", random_graphs(shapes * 4, settings.seed)
    )


def structured_instances(seed: int) -> Iterator[Instance]:
    """Parts of networks of six kinds: each into its own network, and into another of its kind."""
    chance = np.random.default_rng(seed)
    kinds: list[Callable[..., nx.Graph[int]]] = [
        partial(nx.random_regular_graph, 6, 800),
        partial(nx.fast_gnp_random_graph, 600, 0.02),
        partial(nx.barabasi_albert_graph, 1000, 3),
        partial(nx.powerlaw_cluster_graph, 3000, 4, 0.5),
        partial(nx.connected_watts_strogatz_graph, 1000, 8, 0.1),
        partial(nx.random_geometric_graph, 1000, 0.055),
    ]
    for kind, size in itertools.product(kinds, (25, 50, 100, 200)):
        home, other = (kind(seed=int(chance.integers(1 << 30))) for _ in range(2))
        for target in home, other:
            part = connected_part(home, size, chance)
            part.remove_edges_from([edge for edge in part.edges if chance.random() < 0.1])
            yield Instance(shuffled(part, chance), shuffled(target, chance))


def structured(settings: Settings) -> None:
    against_glasgow(settings, "structured graphs", list(structured_instances(settings.seed)))


def symmetric_instances() -> Iterator[tuple[nx.Graph[int], nx.Graph[int]]]:
    """Each source is just too large to fit, and no count of degrees shows it."""
    edge, star, clique = nx.path_graph(2), nx.star_graph, nx.complete_graph
    biclique, union = nx.complete_bipartite_graph, nx.disjoint_union_all
    yield union([edge] * 34), union([clique(3)] * 33)
    yield union([edge] * 21), union([star(4)] * 20)
    yield union([edge] * 31), biclique(30, 70)
    yield union([edge] * 41), union([nx.cycle_graph(5)] * 20)
    yield union([star(3)] * 24), biclique(23, 77)
    yield union([star(3)] * 15), union([clique(7)] * 14)
    yield union([star(leaves) for leaves in range(2, 12)]), biclique(9, 80)
    yield union([biclique(3, 4)] * 11), biclique(32, 68)
    yield biclique(45, 45), nx.complete_multipartite_graph(30, 30, 30)
    yield clique(21), nx.complete_multipartite_graph(*[5] * 20)


def symmetric(settings: Settings) -> None:
    chance = np.random.default_rng(settings.seed)
    instances = [
        Instance(shuffled(a, chance), shuffled(b, chance)) for a, b in symmetric_instances()
    ]
    slowest = max(seconds_of("auto", instance, Status.UNSAT) for instance in instances)
    print_row(f"symmetric instances ({len(instances)})", "the slowest", f"{1000 * slowest:.0f} ms")


def threads(settings: Settings) -> None:
    """The first six of a stream of graphs that one thread refutes in 1 to 5 s."""
    times = []
    for instance in random_graphs([(30, 0.55, 150, 0.41)] * 100, settings.seed):
        alone = embed(*instance, timeout=5)
        if alone.status == Status.UNSAT and alone.seconds > 1:
            times.append((alone.seconds, seconds_of("auto", instance, Status.UNSAT, threads=2)))
        if len(times) == 6:
            break
    one, two = np.sum(times, axis=0)
    measured = f"one thread {one:.1f} s, two {two:.1f} s"
    print_row(f"{len(times)} refutations that take over 1 s", measured, f"{one / two:.2f}x")


def latency(settings: Settings) -> None:
    chance = np.random.default_rng(settings.seed)

    def structure(size: int, densities: list[tuple[int, float]]) -> Structure:
        tables = (chance.random((size,) * arity) < density for arity, density in densities)
        return Structure.from_arrays(
            range(size), {f"p{k}": np.argwhere(t) for k, t in enumerate(tables)}
        )

    families = {
        "monadic": [(1, 0.3, 0.7)] * 3,
        "binary": [(1, 0.2, 0.8), (2, 0.1, 0.5), (2, 0.1, 0.5)],
        "ternary": [(1, 0.2, 0.8), (2, 0.1, 0.5), (3, 0.005, 0.15)],
    }
    for name, predicates in families.items():
        sides = [
            [(arity, a) for arity, a, _ in predicates],
            [(arity, b) for arity, _, b in predicates],
        ]
        calls = [
            partial(embed, structure(9, sides[0]), structure(11, sides[1])) for _ in range(100)
        ]
        median = statistics.median(
            min(timeit.repeat(call, number=50, repeat=3)) / 50 for call in calls
        )
        print_row(
            f"`embed()`, {name}, 9 into 11 elements", "median of 100", f"{1e6 * median:.1f} µs"
        )


ROWS: dict[str, Callable[[Settings], None]] = {
    row.__name__: row
    for row in (authors, back_ends, graphs, refutations, structured, symmetric, threads, latency)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=list(ROWS), help=", ".join(ROWS))
    parser.add_argument("--authors", type=Path, help="the program of tm507211/MatchEmbeds")
    parser.add_argument("--data", type=Path, help="a folder with the published suites/")
    parser.add_argument("--back-ends", default=",".join(set(PEERS) - {"glasgow"}))
    parser.add_argument("--count", type=int, default=40, help="generated binary instances")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--timeout", type=float, default=10)
    parser.add_argument("--jobs", type=int, default=1, help="runs at once, for rows that use bench")
    settings = parser.parse_args()
    print_header("work", "measured", "result")
    for name in settings.rows:
        ROWS[name](settings)


if __name__ == "__main__":
    main()
