"""What a program asserts. Often that is also an invariant, and one that costs no search."""

from collections.abc import Iterator
from functools import partial
from itertools import dropwhile, islice

from matchembeds.verifier.cfa import SKIP, Assign, Assume, Edge
from matchembeds.verifier.cpa.flow import Flow
from matchembeds.verifier.expressions import Expression, Variable, negate, substitute, variables

LOOK_BACK = 6
"""The edges before a test. They may pass its condition on, as a call of `assert` does."""


def assertions(flow: Flow) -> Iterator[Expression]:
    """The conditions that keep a run from failing, and their preconditions a few edges earlier."""
    for last in (*flow.entering[failure] for failure in sorted(flow.failures)):
        operations = (edge.operation for edge in _straight_back(flow, last))
        match list(islice(dropwhile(lambda each: each == SKIP, operations), 1 + LOOK_BACK)):
            case [Assume(failing), *earlier]:
                conditions = [negate(failing)]
                for step in earlier:
                    if isinstance(step, Assign):
                        conditions.append(substitute(conditions[-1], partial(_before, step)))
                yield from filter(variables, conditions)


def _straight_back(flow: Flow, edge: Edge) -> Iterator[Edge]:
    yield edge
    while len(flow.entering[edge.source]) == 1 and edge.source not in flow.cuts:
        (edge,) = flow.entering[edge.source]
        yield edge


def _before(step: Assign, variable: Variable) -> Expression:
    return step.value if variable == step.target else variable
