"""The proof-space engine on the shipped examples, and on a list of public threaded tasks."""

import argparse
import csv
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from matchembeds.verifier.api import read_task, run_engine
from matchembeds.verifier.tasks import EXAMPLES, Task
from matchembeds.verifier.verdict import Verdict

# Example, threads (0 for any number), the right answer, and the time limit.
SCALING = (
    ("ticket_lock", 0, "safe", 10),
    ("secret_sharing", 0, "safe", 10),
    ("count_threads", 85, "safe", 60),
    ("secret_sharing_bug", 65, "unsafe", 60),
    ("count_threads", 170, "safe", 600),
    ("secret_sharing_bug", 130, "unsafe", 600),
)
COUNTS = ("refinements", "predicates", "configurations", "covering_queries", "embedding_calls")


def report(name: str, expected: str, verdict: Verdict) -> str:
    """Print a row, and return `right`, `wrong` or `undecided`."""
    counts = " | ".join(f"{verdict.statistics.get(key, 0):,.0f}" for key in COUNTS)
    print(
        f"| {name} | {expected} | {verdict.status} | {verdict.seconds:.2f} | {counts} |", flush=True
    )
    if not verdict.decided:
        return "undecided"
    return "right" if verdict.status == expected else "wrong"


def heading() -> None:
    names = " | ".join(key.replace("_", " ") for key in COUNTS)
    print(f"| program | expected | verdict | seconds | {names} |")
    print("| --- | --- | --- |" + " ---: |" * (1 + len(COUNTS)))


def threaded_tasks(listing: Path, programs: Path) -> Iterator[tuple[Task, str, bool]]:
    """Each task that starts a thread, its known answer, and whether its statements are atomic."""
    with listing.open(newline="") as rows:
        for row in csv.DictReader(rows, delimiter="\t"):
            path = programs / row["repository"] / row["path"]
            if "pthread_create" in path.read_text(errors="replace"):
                yield read_task(path), row["status"], row["atomic"] == "yes"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=Path, help="a table: repository, path, status, atomic")
    parser.add_argument("--programs", type=Path, default=Path(), help="holds OWNER/NAME checkouts")
    parser.add_argument("--timeout", type=float, default=30, help="for each public task")
    arguments = parser.parse_args()
    print("By the proof alone (`concrete=off`):\n")
    heading()
    outcomes: Counter[str] = Counter()
    for name, threads, expected, limit in SCALING:
        task = read_task(EXAMPLES / f"{name}.c", {"THREADS": threads})
        verdict = run_engine(task, "proof-space:concrete=off", limit)
        outcomes[report(f"{name}, {threads or 'any number of'} threads", expected, verdict)] += 1
    if arguments.tasks:
        print("\nPublic tasks, with the default options:\n")
        heading()
        public: Counter[str] = Counter()
        for task, expected, atomic in threaded_tasks(arguments.tasks, arguments.programs):
            verdict = run_engine(task, "proof-space", arguments.timeout, atomic_statements=atomic)
            public[report("/".join(Path(task.path).parts[-2:]), expected, verdict)] += 1
        print(
            f"\n{public['right']} right, {public['wrong']} wrong, {public['undecided']} undecided."
        )
        outcomes += public
    if outcomes["wrong"]:
        raise SystemExit("a verdict was wrong")


if __name__ == "__main__":
    main()
