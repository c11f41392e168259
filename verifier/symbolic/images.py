"""The transitions of a system as BDDs, and images under them."""

import functools
import operator
import resource
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import psutil
import z3
from oxidd.bcdd import BCDDFunction, BCDDManager, BCDDSubstitution
from oxidd.util import BooleanOperator

from matchembeds.verifier.cfa import (
    Edge,
    Havoc,
    Location,
    evaluated,
    leaving_edges,
    reads,
    written,
)
from matchembeds.verifier.expressions import Binary, Variable, subexpressions
from matchembeds.verifier.symbolic.bits import blast, from_bits, width
from matchembeds.verifier.symbolic.system import System
from matchembeds.verifier.terms import Term, all_of
from matchembeds.verifier.verdict import Deadline

MAX_NODES = 2**31 - 1
BYTES_PER_NODE = 32
"""A node and its share of the unique table."""
CACHE_ENTRIES = 1 << 18
MIN_COLLECTION_NODES = 1 << 20
"""Garbage is collected from this node count on, and then whenever the count has doubled."""

type Bdd = BCDDFunction
type State = Mapping[str, bool]
type Gate = tuple[Any, Sequence[int]]
"""A z3 operator or the name of a bit, and the positions of its operands in the circuit."""


class Move(NamedTuple):
    target: Location
    relation: Callable[[Bdd], Bdd]
    """Between old and new bits. It need only be right within the states that it is given."""
    forgotten: Bdd
    """The cube of the old bits that are overwritten or dead afterwards."""
    renaming: Mapping[str, str]
    """From new to old, for the bits that are written."""
    substitution: BCDDSubstitution
    """The same, in the manager's form."""
    kept: Sequence[str]
    input: Variable | None


class Space:
    def __init__(self, system: System, deadline: Deadline, megabytes: int) -> None:
        self.system, self._deadline = system, deadline
        self._leaving = leaving_edges(system.function.edges)
        self._bits = {
            variable: [f"{number}.{bit}" for bit in range(width(symbol))]
            for number, (variable, symbol) in enumerate(system.symbols.items())
        }
        self._node_capacity = _compute_node_capacity(megabytes)
        self._collection_threshold = min(MIN_COLLECTION_NODES, self._node_capacity // 2)
        self.manager = BCDDManager(self._node_capacity, CACHE_ENTRIES, 1)
        self._bit_names = [*(name, name + "'") for name in self._order()]
        self._bit_indices = {name: index for index, name in enumerate(self._bit_names)}
        self.manager.add_named_vars(self._bit_names)
        self._moves: dict[Location, list[Move]] = {}
        self._relations: dict[object, Callable[[Bdd], Bdd]] = {}

    def _order(self) -> list[str]:
        """Variables that meet in a statement have their bits interleaved; others stay apart."""
        groups: dict[Variable, list[Variable]] = {}
        for edge in self.system.function.edges:
            met = sorted(self._bits.keys() & {*reads(edge.operation), written(edge.operation)})
            merged = list(dict.fromkeys(*groups.get(v, [v]) for v in met))
            groups.update(dict.fromkeys(merged, merged))
        return [
            self._bits[variable][bit]
            for group in dict.fromkeys(map(tuple, groups.values()))
            for bit in reversed(range(64))
            for variable in group
            if bit < len(self._bits[variable])
        ]

    def moves(self, location: Location) -> list[Move]:
        if location not in self._moves:
            edges = {edge.target: edge for edge in self._leaving[location]}
            targets = self.system.blocks[location].transitions
            self._moves[location] = [self._move(edges[end]) for end in targets]
        return self._moves[location]

    def _move(self, edge: Edge) -> Move:
        system, operation = self.system, edge.operation
        guard, values = system.blocks[edge.source].transitions[edge.target]
        live, target = system.live[edge.target], written(operation)
        input = target if isinstance(operation, Havoc) else None
        renaming = {}
        if target and target in live and not input:
            renaming = {name + "'": name for name in self._bits[target]}
            value = system.stored(target, values[target])
            guard = all_of([guard, from_bits(list(renaming), value) == value])
        if guard not in self._relations:
            self._relations[guard] = self._relation(guard, edge)
        kept = live - {target}
        gone = [*self._bits[variable] for variable in system.live[edge.source] - kept]
        names = [*self._bits[variable] for variable in kept]
        cube = self._build_cube(dict.fromkeys(gone, True))
        substitution = BCDDSubstitution(
            (self._bit_indices[new], self.manager.var(old)) for new, old in renaming.items()
        )
        return Move(edge.target, self._relations[guard], cube, renaming, substitution, names, input)

    def _build_cube(self, values: State) -> Bdd:
        """Conjoin the literals from the last level up, which creates one node for each."""
        cube = self.manager.true()
        for name in sorted(values, key=self._bit_indices.__getitem__, reverse=True):
            cube &= self.manager.var(name) if values[name] else self.manager.not_var(name)
        return cube

    def _collect_garbage(self) -> None:
        """OxiDD itself collects only when the table is nearly full, which may be gigabytes."""
        if self.manager.approx_num_inner_nodes() > self._collection_threshold:
            self.manager.gc()
            live_count = self.manager.num_inner_nodes()
            doubled = max(MIN_COLLECTION_NODES, 2 * live_count)
            self._collection_threshold = min(doubled, (live_count + self._node_capacity) // 2)

    def _relation(self, formula: Term, edge: Edge) -> Callable[[Bdd], Bdd]:
        symbols = [(self.system.symbols[v], self._bits[v]) for v in reads(edge.operation)]
        formula = z3.substitute(formula, *((s, from_bits(names, s)) for s, names in symbols))
        circuit = _circuit(blast(formula, self._deadline).as_expr())
        parts = (*subexpressions(each) for each in evaluated(edge.operation))
        if any(isinstance(p, Binary) and p.operator in ("*", "/", "%", "<<", ">>") for p in parts):
            # A whole multiplier has no small BDD, but its part for the states at hand may.
            support = {kind for kind, _ in circuit if isinstance(kind, str)}
            unread = self._build_cube(dict.fromkeys(self._bit_indices.keys() - support, True))
            return lambda states: self._evaluate(circuit, states.exists(unread))
        whole = self._evaluate(circuit, self.manager.true())
        return lambda _: whole

    def _evaluate(self, circuit: Sequence[Gate], care: Bdd) -> Bdd:
        manager, nodes = self.manager, list[Bdd]()
        for kind, positions in circuit:
            self._deadline.check()
            self._collect_garbage()
            operands = [nodes[position] for position in positions]
            match kind:
                case str():
                    node = manager.var(kind)
                    if not kind.endswith("'"):  # `care` does not constrain the new bits
                        node = _restrict_variable(node, care)
                case z3.Z3_OP_AND | z3.Z3_OP_TRUE:
                    node = functools.reduce(operator.and_, operands, manager.true())
                case z3.Z3_OP_OR | z3.Z3_OP_FALSE:
                    node = functools.reduce(operator.or_, operands, manager.false())
                case z3.Z3_OP_NOT:
                    node = ~operands[0]
                case z3.Z3_OP_ITE:
                    node = BCDDFunction.ite(*operands)
                case z3.Z3_OP_EQ:
                    node = operands[0].equiv(operands[1])
                case z3.Z3_OP_XOR:
                    node = functools.reduce(operator.xor, operands)
                case _:
                    raise AssertionError(f"z3 operator {kind} after bit-blasting")
            nodes.append(node)
        return nodes[-1]

    def image(self, states: Bdd, move: Move) -> Bdd:
        self._collect_garbage()
        after = states.apply_exists(BooleanOperator.AND, move.relation(states), move.forgotten)
        return after.substitute(move.substitution) if move.renaming else after

    def preimage(self, state: State, move: Move, among: Bdd) -> Bdd:
        among &= self._build_cube({name: state.get(name, False) for name in move.kept})
        if not among.satisfiable():
            return among
        new = self._build_cube({new: state.get(old, False) for new, old in move.renaming.items()})
        return among & move.relation(among) & new

    def pick(self, states: Bdd) -> State:
        """One of the states. The bits that it leaves out are 0."""
        state, node = {}, states
        while (cofactors := node.cofactors()) and (index := node.node_var()) is not None:
            high, low = cofactors
            is_set = state[self._bit_names[index]] = not low.satisfiable()
            node = high if is_set else low
        return state

    def value(self, state: State, variable: Variable) -> int:
        bits = enumerate(self._bits.get(variable, []))
        return variable.type.wrap(sum(1 << bit for bit, name in bits if state.get(name)))


def _compute_node_capacity(megabytes: int) -> int:
    """OxiDD reserves its whole node table at once, and aborts the process if that fails."""
    address_space, _ = resource.getrlimit(resource.RLIMIT_AS)
    limits = [megabytes << 20, psutil.virtual_memory().total]
    if address_space != resource.RLIM_INFINITY:
        limits.append(address_space // 2)
    return min(min(limits) // BYTES_PER_NODE, MAX_NODES)


def _restrict_variable(variable: Bdd, care: Bdd) -> Bdd:
    """Return a function that equals `variable` within `care` and is constant outside it."""
    conjunction = variable & care
    return variable.manager.true() if conjunction == care else conjunction


def _circuit(formula: Term) -> list[Gate]:
    """The gates of a Boolean formula, operands first. z3's C interface is several times faster."""
    context, positions, gates = formula.ctx.ref(), dict[int, int](), list[Gate]()
    pending: list[tuple[Any, list[Any] | None]] = [(formula.ast, None)]
    while pending:
        node, operands = pending.pop()
        if node.value in positions:
            continue
        if operands is None:
            count = z3.Z3_get_app_num_args(context, node)
            operands = [z3.Z3_get_app_arg(context, node, index) for index in range(count)]
            pending += [(node, operands), *((operand, None) for operand in operands)]
            continue
        declaration = z3.Z3_get_app_decl(context, node)
        kind = z3.Z3_get_decl_kind(context, declaration)
        if kind == z3.Z3_OP_UNINTERPRETED:
            kind = z3.Z3_get_symbol_string(context, z3.Z3_get_decl_name(context, declaration))
        positions[node.value] = len(gates)
        gates.append((kind, [positions[operand.value] for operand in operands]))
    return gates
