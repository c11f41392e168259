"""The table of engines. Adding one is a function and a line here.

An engine is `check(program: Program, deadline: Deadline, *, option=default, ...) -> Verdict`.

- Its keyword-only parameters are its options, written `NAME:key=value+key=value`. A value is read
  as the type of the default (`int`, `float`, `str`), and a `Literal` annotation lists the choices.
  `verify --jobs`, `--dimacs FILE` and `--proof FILE` set the options of those names.
- If its module has `prepare(options: Mapping[str, Any])`, that runs before the clock starts, to
  load libraries and to refuse bad values with `InputError`.
- It may raise `TimeoutError` (see `Deadline.check`) or `UnsupportedError`. With `unsafe` it gives a
  `Counterexample`, which is replayed before anyone sees the verdict.

A `.pa` task goes to `check_automaton(text, path, deadline, **options)` in the module of
`proof-space`.
"""

import inspect
import pkgutil
import sys
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, get_args, get_origin

from matchembeds.errors import InputError
from matchembeds.verifier.verdict import Verdict

ENGINES = {
    "auto": "matchembeds.verifier.auto:check",
    "proof-space": "matchembeds.verifier.proofspace.engine:check",
    "bmc": "matchembeds.verifier.symbolic.bmc:check_sat",
    "bmc-smt": "matchembeds.verifier.symbolic.bmc:check_smt",
    "bdd": "matchembeds.verifier.symbolic.bdd:check",
    "value": "matchembeds.verifier.cpa.engine:check_value",
    "predicate": "matchembeds.verifier.cpa.engine:check_predicate",
    "bam-value": "matchembeds.verifier.cpa.engine:check_bam_value",
    "bam-predicate": "matchembeds.verifier.cpa.engine:check_bam_predicate",
}


class Engine(NamedTuple):
    name: str
    """Without the options."""
    check: Callable[..., Verdict]
    options: dict[str, Any]


def load_engine(name: str, **settings: Any) -> Engine:
    """The engine of that name, imported and ready to be timed. `settings` are further options."""
    base, _, written = name.partition(":")
    if base not in ENGINES:
        raise InputError(f"unknown engine {base!r}; choose from {', '.join(ENGINES)}")
    check = pkgutil.resolve_name(ENGINES[base])
    parameters = inspect.signature(check).parameters
    known = {key: p for key, p in parameters.items() if p.kind is p.KEYWORD_ONLY}
    pairs = [option.partition("=")[::2] for option in written.split("+") if option]
    if "jobs" not in known:  # a most, which an engine of one process keeps to
        settings.pop("jobs", None)
    options = {}
    for key, value in [*pairs, *settings.items()]:
        if key not in known:
            offer = f"choose from {', '.join(known)}" if known else "it has none"
            raise InputError(f"engine {base} has no option {key!r}; {offer}")
        options[key] = _read_option(known[key], value)
    if prepare := getattr(sys.modules[check.__module__], "prepare", None):
        prepare(options)
    return Engine(base, check, options)


def _read_option(parameter: inspect.Parameter, value: Any) -> Any:
    name, kind = parameter.name, type(parameter.default)
    if get_origin(parameter.annotation) is Literal:
        choices = get_args(parameter.annotation)
        if value not in choices:
            raise InputError(f"option {name} is {value!r}; choose from {', '.join(choices)}")
    if kind not in (int, float):
        return str(value)
    try:
        number = kind(value)
    except ValueError:
        raise InputError(f"option {name} needs a number, not {value!r}") from None
    if number < (least := 1 if name == "jobs" else 0):
        raise InputError(f"option {name} must be at least {least}, not {value}")
    return number
