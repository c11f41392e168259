"""FlatZinc and MiniZinc. The array `image` holds the target position of each source element."""

from collections.abc import Iterable, Sequence

import numpy as np

from matchembeds.encoders.csp import Csp
from matchembeds.encoders.preprocess import number_pairs
from matchembeds.encoders.tables import Table
from matchembeds.encoders.tuples import Indices
from matchembeds.formats.printer import Printer

_MINIZINC_PREDICATES = """\
include "all_different.mzn";
include "table.mzn";

predicate none_of(array[int] of var int: x, array[int, int] of int: t) =
    forall(r in index_set_1of2(t))(exists(k in index_set(x))(x[k] != t[r, k]));
predicate one_of(array[int] of var int: x, array[int, int] of int: t) =
    exists(r in index_set_1of2(t))(forall(k in index_set(x))(x[k] = t[r, k]));

"""


def render_minizinc(model: Csp) -> str:
    text = _Text(model)
    text.rows(_MINIZINC_PREDICATES)
    text.add_variables()
    text.rows(f"array[int] of var int: image = {_variables(range(len(model.domains)))};\n")
    text.rows("constraint all_different(image) :: domain;\n")
    for number, (scopes, tuples, allowed) in enumerate([*model.tables, *model.disjunctions]):
        predicate = "one_of" if model.disjunctions else "table" if allowed else "none_of"
        arity, count = tuples.shape
        opening = f"array[int, int] of int: t{number} = array2d(1..{count}, 1..{arity}, ["
        text.add_list(opening, tuples.T.ravel(), "]);\n")
        for scope in scopes:
            text.rows(f"constraint {predicate}({_variables(scope)}, t{number});\n")
    text.add_search()
    text.rows('output ["image = \\(image);\\n"];\n')
    return text.text()


def render_gecode(model: Csp) -> str:
    """FlatZinc with Gecode's own table constraints, which MiniZinc may not pass on."""
    text = _Text(model)
    constraints = []
    for number, (scopes, tuples, allowed) in enumerate(model.tables):
        text.add_constants(f"t{number}", tuples.T.ravel())
        call = "gecode_table_int({}, t{})" if allowed else "gecode_table_int_reif({}, t{}, false)"
        constraints += [call.format(_variables(scope), number) for scope in scopes]
    return text.finish_flatzinc([], constraints)


def render_flatzinc(model: Csp) -> str:
    """FlatZinc for any solver: a variable picks a row of each table of allowed tuples."""
    text = _Text(model)
    choices: list[str] = []
    constraints = []
    for number, (scopes, tuples, _) in enumerate(model.tables):
        for position, elements in enumerate(tuples):
            text.add_constants(f"t{number}_{position}", elements)
        for scope in scopes:
            choice = f"row{len(choices)}"
            choices.append(f"var 1..{tuples.shape[1]}: {choice}")
            constraints += [
                f"array_int_element({choice}, t{number}_{position}, x{element}) :: domain"
                for position, element in enumerate(scope)
            ]
    return text.finish_flatzinc(choices, constraints)


def _variables(elements: Iterable[int]) -> str:
    return "[" + ", ".join(f"x{element}" for element in elements) + "]"


class _Text(Printer):
    """Word k is the target position k followed by a comma."""

    def __init__(self, model: Csp) -> None:
        super().__init__(f"{position}," for position in range(model.domains.shape[1]))
        self.model = model

    def add_list(self, opening: str, positions: Indices, closing: str) -> None:
        self.rows(opening)
        self.rows(positions[:-1])
        self.rows(f"{positions[-1]}{closing}")

    def add_constants(self, name: str, positions: Indices) -> None:
        self.add_list(f"array[1..{len(positions)}] of int: {name} = [", positions, "];\n")

    def add_variables(self) -> None:
        for element, domain in enumerate(self.model.domains):
            self.add_list("var {", np.flatnonzero(domain), f"}}: x{element};\n")

    def add_search(self) -> None:
        self.rows("solve :: int_search(image, dom_w_deg, indomain_min, complete) satisfy;\n")

    def finish_flatzinc(self, declarations: Sequence[str], constraints: Sequence[str]) -> str:
        """FlatZinc wants constants, then variables, then constraints."""
        count = len(self.model.domains)
        self.add_variables()
        self.rows("".join(f"{declaration};\n" for declaration in declarations))
        self.rows(
            f"array[1..{count}] of var int: image :: output_array([1..{count}]) "
            f"= {_variables(range(count))};\n"
        )
        if self.model.disjunctions:
            self.add_disjunctions(self.model.disjunctions)
        self.rows("constraint all_different_int(image) :: domain;\n")
        self.rows("".join(f"constraint {constraint};\n" for constraint in constraints))
        self.add_search()
        return self.text()

    def add_disjunctions(self, disjunctions: Sequence[Table]) -> None:
        """Boolean xA_B says that A maps to B, and cF_K that conjunction K of fact F holds."""
        pairs = np.argwhere(self.model.domains).tolist()
        equalities = number_pairs(self.model.domains) - 1
        equalities += self.add(*(f"x{a}_{b}" for a, b in pairs))
        longest = max(table.tuples.shape[1] for table in disjunctions)
        numerals = self.add(*map(str, range(longest))) + np.arange(longest)
        self.rows("".join(f"var bool: x{a}_{b} :: var_is_introduced;\n" for a, b in pairs))
        for fact, (_, tuples, _) in enumerate(disjunctions):
            self.rows(
                f"var bool: c{fact}_", numerals[: tuples.shape[1]], " :: var_is_introduced;\n"
            )
        self.rows("".join(f"constraint int_eq_reif(x{a}, {b}, x{a}_{b});\n" for a, b in pairs))
        for fact, (scopes, tuples, _) in enumerate(disjunctions):
            own = numerals[: tuples.shape[1]]
            cells = [cell for words in equalities[scopes.T, tuples] for cell in (",", words)][1:]
            self.rows("constraint array_bool_and([", *cells, f"], c{fact}_", own, ");\n")
            self.rows(f"constraint bool_clause([c{fact}_0")
            self.rows(f",c{fact}_", own[1:])
            self.rows("], []);\n")
