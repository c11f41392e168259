"""What the generators cost, and what their instances cost.

parts:
  speed    generate and write 100 instances of each preset; draw sparse structures
  balance  the satisfiable share of each preset, and the spread of its cost
  filter   the median cost of binary instances with and without a difficulty filter
  graphs   the threshold of graphs at sizes that can be refuted
  ladder   what `auto` finishes of each rung
  top      the same for the top rungs alone

example: python -m benchmarks.generators top --timeout 100 --count 3
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from matchembeds import Result, Status, embed
from matchembeds.generators import (
    PRESETS,
    Effort,
    Model,
    Recipe,
    calibrate,
    draw,
    generate,
    preset,
    sample,
)
from matchembeds.generators.presets import LADDERS

Rows = Iterator[Sequence[object]]

FAMILIES = ("monadic", "binary", "ternary")
SOLVERS = ("matchembeds", "auto")


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def solve_suite(recipe: Recipe, count: int, solver: str, timeout: float | None) -> list[Result]:
    instances = (draw(recipe, index, answer_nodes=0).instance for index in range(count))
    return [embed(*instance, solver=solver, timeout=timeout) for instance in instances]


def nodes(results: Iterable[Result]) -> list[float]:
    return [result.statistics["nodes"] for result in results]


def speed(options: argparse.Namespace) -> Rows:
    yield "work", "seconds"
    command = [sys.executable, "-m", "matchembeds", "generate"]
    for name in (*FAMILIES, "graphs"):
        with tempfile.TemporaryDirectory() as folder:
            generate(name, f"{folder}/warm", count=1)
            yield f"100 {name}, Python", f"{seconds(generate, name, f'{folder}/python'):.2f}"
            taken = seconds(subprocess.check_output, [*command, name, f"--out={folder}/command"])
            yield f"100 {name}, command", f"{taken:.2f}"
    for size, facts in ((10**3, 10**5), (10**5, 10**5), (10**5, 10**6), (10**5, 10**7)):
        model = Model(10, size, {3: 1}, {"a3": 0.01, "b3": facts / size**3})
        yield f"{facts:,} facts of {size**3:.0e} tuples", f"{seconds(sample, model, 0):.3f}"


def balance(options: argparse.Namespace) -> Rows:
    yield "preset", "solver", "satisfiable", "nodes: 10%", "25%", "median", "75%", "90%", "most"
    for name in FAMILIES:
        recipe = replace(preset(name), seed=options.seed)
        for solver in SOLVERS:
            results = solve_suite(recipe, options.count or 400, solver, None)
            spread = np.quantile(nodes(results), [0.1, 0.25, 0.5, 0.75, 0.9, 1])
            share = f"{sum(map(bool, results))} of {len(results)}"
            yield name, solver, share, *(f"{count:,.0f}" for count in spread)


def difficulty_filter(options: argparse.Namespace) -> Rows:
    yield "solver", "median nodes", "--min-nodes", "median when filtered", "ratio", "seconds"
    plain = replace(preset("binary"), seed=options.seed)
    for solver in SOLVERS:
        usual = statistics.median(nodes(solve_suite(plain, 200, solver, None)))
        least = Effort(solver, nodes=round(100 * usual))
        hard = replace(plain, difficulty=replace(plain.difficulty, at_least=least))
        started = time.perf_counter()
        median = statistics.median(nodes(solve_suite(hard, options.count or 5, solver, None)))
        counts = (f"{count:,.0f}" for count in (usual, least.amount, median))
        yield solver, *counts, f"{median / usual:.0f}", f"{time.perf_counter() - started:.0f}"


def graphs(options: argparse.Namespace) -> Rows:
    yield "sizes", "typical ln E at the threshold", "calibration"
    for size in (10, 12, 14, 16, 18):
        model = preset("graphs", source_size=size, target_size=5 * size).model
        found = calibrate(model, samples=options.count or 400, nodes=10**7, seed=options.seed)
        assert found.model.aim is not None
        yield f"{size} into {5 * size}", f"{found.model.aim.at(model.centre):.1f}", found


def climb(names: Iterable[str], options: argparse.Namespace) -> Rows:
    yield "suite", "sizes", "sat", "unsat", f"open after {options.timeout:g} s", "median nodes"
    for name in names:
        model = PRESETS[name].model
        results = solve_suite(PRESETS[name], options.count or 3, "auto", options.timeout)
        statuses = [result.status for result in results]
        counts = map(statuses.count, (Status.SAT, Status.UNSAT, Status.TIMEOUT))
        sizes = f"{model.source_size} into {model.target_size}"
        yield name, sizes, *counts, f"{statistics.median(nodes(results)):,.0f}"


def ladder(options: argparse.Namespace) -> Rows:
    return climb((rung.name for rungs in LADDERS.values() for rung in rungs), options)


def top(options: argparse.Namespace) -> Rows:
    return climb((rungs[-1].name for rungs in LADDERS.values()), options)


PARTS = {
    "speed": speed,
    "balance": balance,
    "filter": difficulty_filter,
    "graphs": graphs,
    "ladder": ladder,
    "top": top,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=["speed", "balance"], metavar="PART")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, help="instances for each row")
    parser.add_argument("--timeout", type=float, default=10, help="for each instance of a rung")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"unknown part {unknown.pop()}")
    for part in options.parts:
        for number, row in enumerate(PARTS[part](options)):
            print("|", " | ".join(map(str, row)), "|", flush=True)
            if number == 0:
                print("| --- " * len(row) + "|")
        print()


if __name__ == "__main__":
    main()
