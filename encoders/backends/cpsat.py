"""CP-SAT, the constraint solver of OR-tools."""

from itertools import islice

import numpy as np
lazy from ortools.sat.python import cp_model
lazy from ortools.sat.python.cp_model_helper import CpModelProto

from matchembeds.encoders import csp
from matchembeds.encoders.backends.base import (
    BackEnd,
    Search,
    SolverError,
    on_main_thread,
    package_version,
)
from matchembeds.encoders.preprocess import Domains, number_pairs
from matchembeds.encoders.sizes import check_size
from matchembeds.encoders.tables import split
from matchembeds.encoders.tuples import group_by
from matchembeds.problem import Options
from matchembeds.structure import Integers, Structure

# A forbidden tuple is one clause to CP-SAT, where an allowed one costs a variable.
_FORBIDDEN_FROM_DENSITY = 0.1
_BOOLEAN, _BATCH = "variables{domain:[0,1]}", 100
_PLAIN_SEARCH = """
cp_model_presolve: false
cp_model_probing_level: 0
symmetry_level: 0
linearization_level: 0
"""


class CpSat(BackEnd[csp.Csp]):
    def version(self) -> str:
        return package_version("ortools")

    def encode(self, source: Structure, target: Structure) -> csp.Csp:
        if self.paper:
            return csp.encode_paper(source, target)
        return csp.encode(source, target, _FORBIDDEN_FROM_DENSITY)

    def submit(self, model: csp.Csp, options: Options) -> Search:
        # Filling the proto directly is many times faster than the modelling layer.
        problem = cp_model.CpModel()
        _add_variables(problem.proto, model)
        _add_tables(problem.proto, model)
        if model.disjunctions:
            _add_disjunctions(problem.proto, model)
        solver = cp_model.CpSolver()
        # Its default reasoning refutes a monadic instance at once, but only slows the others.
        if any(len(table.tuples) > 1 for table in [*model.tables, *model.disjunctions]):
            solver.parameters.merge_text_format(_PLAIN_SEARCH)
        solver.parameters.num_workers = options.threads
        solver.parameters.random_seed = options.seed % 2**31
        solver.parameters.max_memory_in_mb = 2**40  # limits come from outside
        solver.parameters.catch_sigint_signal = on_main_thread()

        def search() -> list[int] | None:
            status = solver.solve(problem)
            if status == cp_model.UNKNOWN:  # it has no limit, so it swallowed a Ctrl-C
                raise KeyboardInterrupt
            if status == cp_model.INFEASIBLE:
                return None
            if status != cp_model.OPTIMAL:
                raise SolverError(f"CP-SAT ended with {status.name} {solver.solution_info()}")
            return list(islice(solver.response_proto.solution, len(model.domains)))

        return search


def _add_variables(proto: CpModelProto, model: csp.Csp) -> None:
    different = proto.constraints.add().all_diff
    for element, domain in enumerate(model.domains):
        intervals = np.flatnonzero(np.diff(domain, prepend=False, append=False))
        intervals[1::2] -= 1
        proto.variables.add().domain.extend(intervals.tolist())
        term = different.exprs.add()
        term.vars.append(element)
        term.coeffs.append(1)


def _add_tables(proto: CpModelProto, model: csp.Csp) -> None:
    entries, previous = 0, None
    for scopes, tuples, allowed in split(model.tables, model.domains):
        entries += tuples.size
        check_size(entries, "table entries")
        table = proto.constraints.add().table
        # The edges of a graph often have equal tables, and a copy is five times faster to make.
        if previous and np.array_equal(previous[0], tuples):
            table.copy_from(previous[1])
            table.vars.clear()
        else:
            table.values.extend(tuples.T.ravel().data)
        table.vars.extend(scopes[0].tolist())
        table.negated = not allowed
        previous = tuples, table


def _add_disjunctions(proto: CpModelProto, model: csp.Csp) -> None:
    """A Boolean for each equality, and one for each conjunction, which implies its equalities.

    CP-SAT turns the implications into binary clauses however they are grouped. Stating them by
    equality takes thousands of constraints, where one for each conjunction would take millions.
    """
    numbers = number_pairs(model.domains) - 1
    equalities = _add_equalities(proto, model.domains)
    premises, conclusions = [], []
    for scopes, tuples, _ in model.disjunctions:
        choices = _add_booleans(proto, tuples.shape[1])
        proto.constraints.add().bool_or.literals.extend(choices.data)
        premises += [choices] * len(tuples)
        conclusions += list(numbers[scopes.T, tuples])
    users = group_by(np.concatenate(conclusions), ~np.concatenate(premises), len(equalities))
    for equality, negated_choices in zip(equalities.tolist(), users, strict=True):
        constraint = proto.constraints.add()
        constraint.enforcement_literal.append(~equality)
        constraint.bool_and.literals.extend(negated_choices.data)


def _add_equalities(proto: CpModelProto, domains: Domains) -> Integers:
    pairs = np.argwhere(domains).tolist()
    equalities = _add_booleans(proto, len(pairs))
    for holds, (element, image) in zip(equalities.tolist(), pairs, strict=True):
        others = [-2, image - 1, image + 1, domains.shape[1] + 1]
        for literal, intervals in (holds, [image, image]), (~holds, others):
            constraint = proto.constraints.add()
            constraint.enforcement_literal.append(literal)
            constraint.linear.vars.append(element)
            constraint.linear.coeffs.append(1)
            constraint.linear.domain.extend(intervals)
    return equalities


def _add_booleans(proto: CpModelProto, count: int) -> Integers:
    """The proto has no bulk call for variables, but it copies other protos quickly."""
    first = len(proto.variables)
    batch = type(proto)()
    batch.merge_text_format(_BOOLEAN * _BATCH)
    for _ in range(count // _BATCH):
        proto.merge_from(batch)
    proto.merge_text_format(_BOOLEAN * (count % _BATCH))
    return np.arange(first, first + count, dtype=np.int32)
