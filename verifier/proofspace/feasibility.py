"""Whether a word can really run, under the exact semantics of C, and on which inputs."""

from collections.abc import Sequence

import z3

from matchembeds.verifier.cfa import Assign, Assume, Havoc, Join, Program, Spawn
from matchembeds.verifier.expressions import Constant, Expression, Variable, binary, substitute
from matchembeds.verifier.proofspace.product import Move
from matchembeds.verifier.smt import satisfiable, theory_for
from matchembeds.verifier.terms import Term
from matchembeds.verifier.verdict import Counterexample, Deadline


def find_run(program: Program, word: Sequence[Move], deadline: Deadline) -> Counterexample | None:
    theory, solver = theory_for(program), z3.Solver()
    values: dict[tuple[Variable, int], Expression] = {}  # a constant, or a version of the variable
    inputs, schedule = list[Variable](), list[int]()

    def symbol(variable: Variable) -> Term:
        return theory.symbol(variable.name, variable.type)

    def key(variable: Variable) -> tuple[Variable, int]:
        return variable, 0 if variable.is_global else schedule[-1]

    def current(expression: Expression) -> Expression:
        return substitute(expression, lambda variable: values[key(variable)])

    def require(condition: Expression) -> None:
        if not (isinstance(condition, Constant) and condition.value):
            solver.add(theory.holds(condition, symbol))

    def renew(variable: Variable) -> Variable:
        version = values[key(variable)] = variable._replace(name=f"v{len(schedule)}")
        return version

    for letter, actor, partner, _ in word:
        for edge in letter.edges:
            schedule.append(actor)
            match edge.operation:
                case Assume(condition):
                    require(current(condition))
                case Assign(target, value):
                    if isinstance(value := current(value), Constant | Variable):
                        values[key(target)] = value
                    else:
                        require(binary("==", renew(target), value))
                case Havoc(target):
                    inputs.append(version := renew(target))
                    solver.add(theory.in_range(symbol(version), target.type))
                case Spawn(_, target) if target:
                    values[key(target)] = Constant(partner or 0, target.type)
                case Join(thread):
                    require(binary("==", current(thread), Constant(partner or 0, thread.type)))
    if not satisfiable(solver, deadline):
        return None
    model = solver.model()
    chosen = tuple(theory.decode(model, symbol(version), version.type) for version in inputs)
    return Counterexample(chosen, tuple(schedule))
