"""The k-d tree against the list, on configurations and queries recorded from the verifier."""

import argparse
import random
import statistics
import tempfile
import time
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from matchembeds import Structure, StructureIndex
from matchembeds.verifier.api import load_program, read_task
from matchembeds.verifier.proofspace.refinement import prove
from matchembeds.verifier.verdict import Deadline

WINDOW = 2000  # queries recorded before the index reaches its size, and as many after


def mixed_workers(kinds: int, copies: int) -> str:
    """Count Threads with several kinds of thread, whose proof needs every mixture of them."""
    add = "__VERIFIER_atomic_begin(); count++; __VERIFIER_atomic_end();"
    routines = [f"void *worker{kind}(void *unused) {{ {add} }}" for kind in range(kinds)]
    starts = [f"pthread_create(&t, 0, worker{kind}, 0);" for kind in range(kinds)] * copies
    main = ["int main(void) { pthread_t t;", *starts, f"assert(count <= {len(starts)}); }}"]
    return "\n".join(["#include <pthread.h>", "int count;", *routines, *main])


class _Watched(StructureIndex):
    def __init__(self) -> None:
        super().__init__()
        self.targets: deque[Structure] = deque(maxlen=2 * WINDOW)

    def find(self, target: Structure) -> int | None:
        self.targets.append(target)
        return super().find(target)


def record(path: Path, size: int) -> tuple[list[Structure], list[Structure]]:
    """What the index holds when it first reaches `size`, and the queries around that time.

    Those from before are all covered by then, and most of those from after are not.
    """
    index = _Watched()
    steps = prove(load_program(read_task(path)), index, Deadline(), {})
    if not any(len(index) >= size for _ in steps):
        raise SystemExit(f"the proof ended with {len(index):,} configurations; lower --size")
    stored, end = [index[key] for key in index], index.queries + WINDOW
    for _ in steps:
        if index.queries >= end:
            break
    return stored, list(index.targets)


def race(
    method: str, stored: Sequence[Structure], targets: Sequence[Structure]
) -> tuple[list[bool], float]:
    """Print a row, and return the answers and the mean seconds of a query."""
    StructureIndex(stored[:1], method=method).covers(stored[0])
    started = time.perf_counter()
    index = StructureIndex(stored, method=method)
    building = time.perf_counter() - started
    answers, seconds = [], []
    for target in targets:
        started = time.perf_counter()
        answers.append(index.covers(target))
        seconds.append(time.perf_counter() - started)
    mean = statistics.mean(seconds)
    print(
        f"| {method} | {len(stored):,} | {building:.2f} | {len(targets)} | {sum(answers)} "
        f"| {index.calls:,} | {mean * 1000:.3f} | {max(seconds) * 1000:.3f} |",
        flush=True,
    )
    return answers, mean


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100_000, help="structures to store")
    parser.add_argument(
        "--queries", type=int, default=40, help="how many of those recorded to time"
    )
    parser.add_argument("--program", type=Path, help="record this C file, not the built-in one")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        (generated := Path(folder, "workers.c")).write_text(mixed_workers(9, 3))
        stored, recorded = record(arguments.program or generated, arguments.size)
    targets = random.Random(0).sample(recorded, min(arguments.queries, len(recorded)))
    print(
        "| index | stored | build (s) | queries | covered | solver calls | mean (ms) | worst (ms) |"
    )
    print("| --- |" + " ---: |" * 7)
    (answers, tree), (expected, plain) = (race(name, stored, targets) for name in ("kd", "list"))
    if answers != expected:
        raise SystemExit("the k-d tree and the list disagree")
    print(f"\nThe answers are the same, and the k-d tree is {plain / tree:,.0f} times as fast.")


if __name__ == "__main__":
    main()
