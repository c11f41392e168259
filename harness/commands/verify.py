"""Decide whether C programs can reach an error, and whether predicate automata are empty.

A PATH is a .c, .i or .pa file, an SV-COMP .yml task, or a folder of those. The error is a failed
assert, a call of reach_error or __VERIFIER_error, or an ERROR label. As in SV-COMP, `safe` leaves
out runs with undefined behaviour: signed overflow, division by zero, shifts out of range.

example: matchembeds verify program.c --engine bmc --timeout 10
"""

import argparse
import json
from pathlib import Path

from matchembeds.errors import InputError, WrongAnswerError
from matchembeds.harness.cli import complain
from matchembeds.harness.commands.arguments import positive, seconds
from matchembeds.verifier.engines import ENGINES
from matchembeds.verifier.tasks import EXAMPLES, find_tasks
from matchembeds.verifier.verdict import Outcome, Verdict
lazy from matchembeds.verifier.api import verify

SHOWN_STEPS = 200


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help=f"for examples, see {EXAMPLES}")
    add("--engine", default="auto", metavar="NAME", help=f"{', '.join(ENGINES)} (default: auto)")
    add("--timeout", type=seconds, default=60, metavar="S", help="for each program (default: 60)")
    add("--atomic-statements", action="store_true", help="switch threads only between statements")
    add("--jobs", type=positive, default=1, metavar="N", help="processes for the BAM engines")
    add("-D", "--define", action="append", default=[], metavar="NAME[=VALUE]", help="a macro")
    add("--dimacs", type=Path, metavar="FILE", help="write the formula of the bmc engine")
    add("--proof", type=Path, metavar="FILE", help="write a CPA engine's graph (.graphml or .dot)")
    add("--json", action="store_true", help="print one JSON object for each program")


def run(arguments: argparse.Namespace) -> int:
    paths = [*_expand(path) for path in arguments.paths]
    if len(paths) > 1 and (arguments.dimacs or arguments.proof):
        raise InputError("--dimacs and --proof take one program at a time")
    macros = (definition.partition("=") for definition in arguments.define)
    defines = {name: value if equals else 1 for name, equals, value in macros}
    codes = {0}
    for path in paths:
        try:
            if path.is_dir():
                raise InputError("the folder holds no programs", path)
            path.stat()  # so that a missing file is not blamed for its extension
            verdict = verify(
                path,
                arguments.engine,
                arguments.timeout,
                arguments.atomic_statements,
                arguments.jobs,
                defines=defines,
                dimacs=arguments.dimacs,
                proof=arguments.proof,
            )
            print(
                _as_json(path, verdict) if arguments.json else _as_text(path, verdict), flush=True
            )
            if verdict.decided and verdict.expected not in (None, verdict.status):
                raise WrongAnswerError(f"the task expects {verdict.expected}")
        except WrongAnswerError as error:
            complain(WrongAnswerError(f"{path}: {error}"))
            codes.add(1)
        except (InputError, OSError) as error:
            if isinstance(error, BrokenPipeError) or getattr(error, "path", path) is None:
                raise  # not about this file, so the others would fare no better
            complain(error)
            codes.add(2)
    return 1 if 1 in codes else max(codes)


def _expand(path: Path) -> list[Path]:
    """A folder without programs stays, to be reported in its turn."""
    return (path.is_dir() and find_tasks(path)) or [path]


def _as_json(path: Path, verdict: Verdict) -> str:
    record = {"program": str(path), "status": verdict.status, "seconds": round(verdict.seconds, 6)}
    record |= {"reason": verdict.reason, "statistics": verdict.statistics}
    if verdict.trace is not None:
        record["trace"] = [step._asdict() for step in verdict.trace]
    return json.dumps(record)


def _as_text(path: Path, verdict: Verdict) -> str:
    notes = [verdict.reason] if verdict.reason else []
    if verdict.status is Outcome.SAFE and path.suffix.lower() != ".pa":
        notes.append("runs with undefined behaviour do not count")
    heading = f"{path}: {verdict.status} in {verdict.seconds:.3f} s"
    trace = verdict.trace or []
    threaded = any(step.thread for step in trace)
    lines = []
    for step in trace:
        place = f"thread {step.thread:<3}" * threaded + f"line {step.line:<5}" * bool(step.line)
        values = ", ".join(f"{name} = {value}" for name, value in step.values.items())
        lines.append(f"  {place} {step.statement:<40} {values}".rstrip())
    if len(lines) > SHOWN_STEPS:
        lines[SHOWN_STEPS // 2 : -SHOWN_STEPS // 2] = ["  ... (--json gives more of the trace)"]
    return "\n".join([f"{heading} ({'; '.join(notes)})" if notes else heading, *lines])
