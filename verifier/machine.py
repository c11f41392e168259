"""The concrete state of a run, and what one edge does to it."""

from collections.abc import Sequence
from typing import NamedTuple

from matchembeds.verifier.cfa import (
    Assign,
    Assume,
    Call,
    Edge,
    Function,
    Join,
    Location,
    Program,
    Spawn,
    evaluated,
    written,
)
from matchembeds.verifier.expressions import Evaluator, Variable, evaluator


class Frame(dict[Variable, int]):
    """The locals of one call. Looking up anything else finds the globals."""

    __slots__ = ("function", "location", "shared")

    def __init__(self, function: Function, shared: dict[Variable, int]) -> None:
        self.function, self.location, self.shared = function, function.entry, shared

    def __missing__(self, variable: Variable) -> int:
        return self.shared[variable]


class _Instruction(NamedTuple):
    edge: Edge
    otherwise: Edge | None
    """The other half of a branch."""
    operands: Sequence[Evaluator]
    target: Variable | None


def _assemble(program: Program) -> dict[Location, _Instruction]:
    code = {}
    for edge in program.edges:
        first, *others = program.leaving[edge.source]
        operands = [evaluator(expression) for expression in evaluated(first.operation)]
        code[edge.source] = _Instruction(
            first, next(iter(others), None), operands, written(first.operation)
        )
    return code


class Machine:
    """The globals, and a stack of frames for each thread."""

    def __init__(self, program: Program, code: dict[Location, _Instruction] | None = None) -> None:
        self.program, self._code = program, code or _assemble(program)
        self.shared: dict[Variable, int] = {}
        self.stacks = [[Frame(program.main, self.shared)]]

    def copy(self) -> Machine:
        twin = Machine(self.program, self._code)
        twin.shared.update(self.shared)
        twin.stacks = [[twin._adopt(frame) for frame in stack] for stack in self.stacks]
        return twin

    def _adopt(self, original: Frame) -> Frame:
        frame = Frame(original.function, self.shared)
        frame.update(original)
        frame.location = original.location
        return frame

    def key(self) -> object:
        stacks = (tuple((f.location, frozenset(f.items())) for f in stack) for stack in self.stacks)
        return frozenset(self.shared.items()), *stacks

    def runnable(self) -> list[int]:
        threads = range(len(self.stacks))
        alone = [t for t in threads if self.stacks[t][-1].location in self.program.atomic]
        return alone or list(threads)

    def enabled(self, thread: int) -> Edge | None:
        """The thread's next edge, unless it is blocked. May raise `UndefinedError`."""
        frame = self.stacks[thread][-1]
        if frame.location not in self._code:
            return None
        edge, otherwise, operands, _ = self._code[frame.location]
        kind = type(edge.operation)  # much quicker than `match`, and this is the inner loop
        if kind is Assume:
            return edge if operands[0](frame) else otherwise
        return None if kind is Join and not self._ended(operands[0](frame)) else edge

    def take(self, thread: int, edge: Edge, choice: int = 0) -> None:
        """Take an enabled edge. `choice` is the value of a `Havoc`. May raise `UndefinedError`."""
        stack = self.stacks[thread]
        frame, operation, value = stack[-1], edge.operation, choice
        _, _, operands, target = self._code[edge.source]
        if type(operation) is Assign:
            value = operands[0](frame)
        elif type(operation) is Call:
            callee = Frame(self.program.functions[operation.function], self.shared)
            for position, parameter in enumerate(callee.function.parameters):
                callee[parameter] = operands[position](frame)
            stack.append(callee)
            return
        elif type(operation) is Spawn:
            value = len(self.stacks)
            self.stacks.append([Frame(self.program.functions[operation.function], self.shared)])
        if target:
            (self.shared if target.is_global else frame)[target] = value
        frame.location = edge.target
        if edge.target == frame.function.exit:
            self._return(stack)

    def _return(self, stack: list[Frame]) -> None:
        while len(stack) > 1 and stack[-1].location == stack[-1].function.exit:
            callee, caller = stack.pop(), stack[-1]
            call, _, _, target = self._code[caller.location]
            if target and callee.function.result:
                caller[target] = callee[callee.function.result]
            caller.location = call.target

    def _ended(self, thread: int) -> bool:
        if not 0 <= thread < len(self.stacks):
            return False
        frame = self.stacks[thread][-1]
        return frame.location == frame.function.exit
