"""Which parts of a program become blocks. BAM and the plain analysis differ in nothing else.

A block is not free: states are abstracted at its borders, and refinements must win back what is
lost there. So BAM inlines the functions whose summaries would save less than that costs.
"""

from collections import Counter
from typing import NamedTuple

from matchembeds.verifier.cfa import Call, Function, Program
from matchembeds.verifier.inlining import EDGE_LIMIT
from matchembeds.verifier.symbolic.blocks import depth_first


class Plan(NamedTuple):
    functions: frozenset[str]
    """All others are inlined."""
    loops: bool


def fewest_blocks(program: Program) -> Plan:
    return Plan(program.recursive | {"main"}, loops=False)


def all_blocks(program: Program) -> Plan:
    return Plan(frozenset(program.functions), loops=True)


def paying_blocks(program: Program, price: int, loops: bool) -> Plan:
    """A function pays if inlining would copy a loop, a call of a block or over `price` edges."""
    calls = {name: _calls(function) for name, function in program.functions.items()}
    sites = Counter(*callees for callees in calls.values())
    kept, with_cuts, sizes = set(fewest_blocks(program).functions), set[str](), Counter[str]()
    for name in sorted(calls, key=lambda name: len(program.callees[name] | {name})):  # bottom-up
        function = program.functions[name]
        size = len(function.edges) + sum(sizes[callee] for callee in calls[name])
        if size > EDGE_LIMIT // 2:
            return all_blocks(program)
        if any(c in kept or c in with_cuts for c in calls[name]) or depth_first(function)[1]:
            with_cuts.add(name)
        if sites[name] > 1 and (name in with_cuts or (sites[name] - 1) * size > price):
            kept.add(name)
        if name not in kept:
            sizes[name] = size
    return Plan(frozenset(kept), loops)


def _calls(function: Function) -> list[str]:
    return [e.operation.function for e in function.edges if isinstance(e.operation, Call)]
