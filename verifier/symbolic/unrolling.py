"""Incremental unrolling of a transition relation, in a SAT solver or in z3."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence

import z3
from pysat.formula import CNF
from pysat.solvers import Solver

from matchembeds.verifier.cfa import Location
from matchembeds.verifier.smt import BIT_VECTORS, satisfiable
from matchembeds.verifier.symbolic.bits import from_bits, to_cnf, width
from matchembeds.verifier.symbolic.system import System
from matchembeds.verifier.terms import Term, all_of, any_of
from matchembeds.verifier.verdict import Deadline

CONFLICTS_BETWEEN_CHECKS = 1000


class Unrolling(ABC):
    """The runs of a growing length, from the states in `start`."""

    def __init__(self, system: System, start: Term, deadline: Deadline) -> None:
        self.system, self.deadline = system, deadline

    @abstractmethod
    def extend(self) -> None:
        """Add one step."""

    @abstractmethod
    def can_end_at(self, locations: Iterable[Location]) -> bool: ...

    @abstractmethod
    def inputs(self) -> tuple[int, ...]:
        """What the run that was just found reads."""


class SmtUnrolling(Unrolling):
    def __init__(self, system: System, start: Term, deadline: Deadline) -> None:
        super().__init__(system, start, deadline)
        state, successor, inputs = system.relation
        self._solver = z3.SolverFor("QF_BV") if system.theory is BIT_VECTORS else z3.SimpleSolver()
        self._solver.add(start)
        # One term that holds all others lets z3 substitute and simplify them in a single pass.
        terms = [*successor, *(each.read for each in inputs)]
        self._step = z3.Function("step", *(term.sort() for term in terms), z3.BoolSort())(*terms)
        self._state = list(state)
        if start.eq(system.initial):  # known flags let constants propagate
            self._state[: len(system.flags)] = [z3.BoolVal(not i) for i in range(len(system.flags))]
        self._inputs: list[tuple[Term, Term]] = []

    def extend(self) -> None:
        state, _, inputs = self.system.relation
        fresh = [z3.FreshConst(each.symbol.sort()) for each in inputs]
        old, new = [*state, *(each.symbol for each in inputs)], [*self._state, *fresh]
        terms = z3.simplify(z3.substitute(self._step, *zip(old, new, strict=True))).children()
        self._state = [self._named(term) for term in terms[: len(state)]]
        self._inputs += zip(fresh, terms[len(state) :], strict=True)

    def _named(self, term: Term) -> Term:
        if term.num_args() == 0:
            return term
        name = z3.FreshConst(term.sort())
        self._solver.add(name == term)
        return name

    def can_end_at(self, locations: Iterable[Location]) -> bool:
        flags = (self._state[self.system.locations.index(location)] for location in locations)
        possible = [flag for flag in flags if not z3.is_false(flag)]
        return bool(possible) and satisfiable(
            self._solver, self.deadline, self._named(any_of(possible))
        )

    def inputs(self) -> tuple[int, ...]:
        model, types = self._solver.model(), (each.type for each in self.system.relation.inputs)
        return tuple(
            self.system.theory.decode(model, symbol, type)
            for (symbol, read), type in zip(self._inputs, itertools.cycle(types))
            if z3.is_true(model.eval(read, model_completion=True))
        )


class SatUnrolling(Unrolling):
    """The relation is bit-blasted once. Each step is that CNF with its variables renumbered."""

    def __init__(self, system: System, start: Term, deadline: Deadline) -> None:
        super().__init__(system, start, deadline)
        state, successor, inputs = system.relation
        self._solver = Solver(name="cadical195")
        self._fresh = itertools.count(1)
        self._copies: list[tuple[Sequence[int], Sequence[int]]] = []
        self._old, self._new = _bit_names("old", state), _bit_names("new", state)
        self._given = _bit_names("input", [each.symbol for each in inputs])
        symbols = [*state, *(each.symbol for each in inputs)]
        as_bits = [
            (s, from_bits(n, s)) for s, n in zip(symbols, self._old + self._given, strict=True)
        ]
        step = [
            from_bits(names, term) == term for names, term in zip(self._new, successor, strict=True)
        ]
        step += [z3.Bool(f"read.{index}") == each.read for index, each in enumerate(inputs)]
        self._step = to_cnf(z3.substitute(all_of(step), *as_bits), deadline)
        self._state = {name: next(self._fresh) for names in self._old for name in names}
        self._frames: list[dict[str, int]] = []
        self._add(*to_cnf(z3.substitute(start, *as_bits), deadline), self._state)

    def _add(
        self, literals: Sequence[int], numbers: Mapping[str, int], known: dict[str, int]
    ) -> dict[str, int]:
        """Add a copy of a CNF, and return the variable of each of its names."""
        size = max(map(abs, [0, *literals, *numbers.values()]))
        renamed = [0, *itertools.islice(self._fresh, size)]
        for name in known.keys() & numbers.keys():
            renamed[numbers[name]] = known[name]
        renamed += [-variable for variable in reversed(renamed[1:])]
        self._solver.append_formula(_clauses(literals, renamed))
        self._copies.append((literals, renamed))
        return {name: renamed[number] for name, number in numbers.items()}

    def extend(self) -> None:
        frame = self._add(*self._step, self._state)
        pairs = zip(itertools.chain(*self._old), itertools.chain(*self._new), strict=True)
        self._state = {old: frame[new] for old, new in pairs}
        self._frames.append(frame)

    def can_end_at(self, locations: Iterable[Location]) -> bool:
        asked = next(self._fresh)
        flags = [self._state[f"old.{self.system.locations.index(at)}.0"] for at in locations]
        self._solver.add_clause([-asked, *flags])
        while True:
            self.deadline.check()
            self._solver.conf_budget(CONFLICTS_BETWEEN_CHECKS)
            if (answer := self._solver.solve_limited([asked])) is not None:
                return bool(answer)

    def inputs(self) -> tuple[int, ...]:
        true = {literal for literal in self._solver.get_model() if literal > 0}
        return tuple(
            each.type.wrap(sum(1 << bit for bit, n in enumerate(names) if frame.get(n) in true))
            for frame in self._frames
            for index, (each, names) in enumerate(
                zip(self.system.relation.inputs, self._given, strict=True)
            )
            if frame[f"read.{index}"] in true
        )

    def write_dimacs(self, path: str, goal: Location) -> None:
        """Satisfiable just when some run reaches `goal` within the steps so far."""
        flag = f"new.{self.system.locations.index(goal)}.0"
        clauses = (*_clauses(*copy) for copy in self._copies)
        formula = CNF(from_clauses=[*clauses, [frame[flag] for frame in self._frames]])
        formula.to_file(path, [f"c satisfiable if the error is within {len(self._frames)} steps"])


def _clauses(literals: Sequence[int], renamed: Sequence[int]) -> list[list[int]]:
    """`renamed` is indexed by literal, so from its end for the negative ones."""
    copy = map(renamed.__getitem__, literals)
    return [[first, *iter(copy.__next__, 0)] for first in copy]


def _bit_names(prefix: str, terms: Sequence[Term]) -> list[list[str]]:
    return [[f"{prefix}.{i}.{bit}" for bit in range(width(term))] for i, term in enumerate(terms)]
