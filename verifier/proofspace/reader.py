"""The `.pa` format for predicate automata. docs/proof-spaces.md gives its grammar."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from matchembeds.errors import InputError
from matchembeds.verifier.proofspace.automata import (
    Application,
    Connective,
    Equality,
    Formula,
    PredicateAutomaton,
    Quantifier,
    Rule,
)

MAX_NESTING = 100

_WORD = r"[\w$](?:[\w$+=]|-(?!-\())*"
_TOKEN = re.compile(
    r"(?P<space>\s+)|(?P<comment>\(\*)"
    r"|(?P<mark>--\(|\)->|/\\|\\/|!=|[=(),.:])"
    rf"|(?P<name><[^>]*>|\[[^\]]*\]|\{{[^}}]*\}}|{_WORD}(?::\d+)?)"
)
_COMMENT_MARK = re.compile(r"\(\*|\*\)")


class _Token(NamedTuple):
    text: str
    is_name: bool
    line: int


def read_automaton(text: str, path: str = "<automaton>") -> PredicateAutomaton:
    """Parse the text of a `.pa` file. `path` is for messages."""
    return _Parser(list(_tokenize(text, path)), path).automaton()


def _tokenize(text: str, path: str) -> Iterator[_Token]:
    position, line = 0, 1
    while position < len(text):
        if not (token := _TOKEN.match(text, position)):
            cause = "is never closed" if text[position] in "<[{" else "is not expected here"
            raise InputError(f"{text[position]!r} {cause}", path, line)
        end = token.end()
        if token.lastgroup == "comment":
            depth = 0
            for mark in _COMMENT_MARK.finditer(text, position):
                depth += 1 if mark[0] == "(*" else -1
                if not depth:
                    end = mark.end()
                    break
            else:
                raise InputError("this comment is never closed", path, line)
        elif token.lastgroup != "space":  # a long name may be wrapped differently at each use
            yield _Token(" ".join(token[0].split()), token.lastgroup == "name", line)
        position, line = end, line + text.count("\n", position, end)
    yield _Token("", False, line - text.endswith("\n"))


class _Parser:
    def __init__(self, tokens: list[_Token], path: str) -> None:
        self._pending, self._path = tokens[::-1], path
        self._line = 1
        self._arities: dict[str, int] = {}

    def automaton(self) -> PredicateAutomaton:
        self._expect("start", ":")
        start = self._formula((), 0)
        self._expect(".", "final", ":")
        final = self._names(".")
        rules = defaultdict(list)
        while self._pending[-1].text:
            line = self._pending[-1].line
            head = self._application(self._name())
            self._expect("--(")
            letter = self._name()
            self._expect(":")
            variables = (*head.variables, self._name())
            if len(set(variables)) < len(variables):
                raise self._error("the variables on the left of a rule must be distinct")
            self._expect(")->")
            rules[head.predicate, letter].append(Rule(variables, self._formula(variables, 0), line))
            self._expect(".")
        return PredicateAutomaton(start, frozenset(final), dict(rules))

    def _formula(self, scope: Sequence[str], depth: int) -> Formula:
        if depth > MAX_NESTING:
            raise self._error(f"a formula is nested more than {MAX_NESTING} deep")
        return self._chain("\\/", lambda: self._chain("/\\", lambda: self._operand(scope, depth)))

    def _chain(self, mark: str, read: Callable[[], Formula]) -> Formula:
        parts = [read()]
        while self._accept(mark):
            parts.append(read())
        return Connective(mark == "/\\", tuple(parts)) if parts[1:] else parts[0]

    def _operand(self, scope: Sequence[str], depth: int) -> Formula:
        if self._accept("("):
            formula = self._formula(scope, depth + 1)
            self._expect(")")
            return formula
        name = self._name()
        if name == "if":
            test = self._equality(self._name(), scope)
            branches = []
            for keyword, holds in (("then", test.holds), ("else", not test.holds)):
                self._expect(keyword)
                parts = test._replace(holds=holds), self._formula(scope, depth + 1)
                branches.append(Connective(True, parts))
            return Connective(False, tuple(branches))
        if self._pending[-1].text == "(":
            application = self._application(name)
            self._check_bound(application.variables, scope)
            return application
        if name in ("true", "false"):
            return Connective(name == "true", ())
        if name not in ("forall", "exists"):
            return self._equality(name, scope)
        variables = self._names(".")
        formula = self._formula([*scope, *variables], depth + 1 + len(variables))
        for variable in reversed(variables):
            formula = Quantifier(name == "forall", variable, formula)
        return formula

    def _equality(self, first: str, scope: Sequence[str]) -> Equality:
        left, joined, right = first.partition("=")  # `i=j` is one word
        holds = bool(joined) or not self._accept("!=")
        if holds and not joined:
            self._expect("=")
        right = right or self._name()
        self._check_bound((left, right), scope)
        return Equality(left, right, holds)

    def _application(self, predicate: str) -> Application:
        self._expect("(")
        variables = self._names(")")
        if (arity := self._arities.setdefault(predicate, len(variables))) != len(variables):
            raise self._error(f"{predicate} has arity {len(variables)} here and {arity} earlier")
        return Application(predicate, tuple(variables))

    def _check_bound(self, variables: Sequence[str], scope: Sequence[str]) -> None:
        for variable in variables:
            if variable not in scope:
                raise self._error(f"variable {variable} is not bound")

    def _names(self, closing: str) -> list[str]:
        names = []
        while not self._accept(closing):
            names.append(self._name())
            self._accept(",")
        return names

    def _name(self) -> str:
        if not self._pending[-1].is_name:
            raise self._unexpected("a name")
        text, _, self._line = self._pending.pop()
        return text

    def _accept(self, text: str) -> bool:
        if found := self._pending[-1].text == text:
            self._line = self._pending.pop().line
        return found

    def _expect(self, *texts: str) -> None:
        for text in texts:
            if not self._accept(text):
                raise self._unexpected(f"'{text}'")

    def _unexpected(self, wanted: str) -> InputError:
        text, _, self._line = self._pending[-1]
        found = f"'{text[:40]}'" if text else "the end of the file"
        return self._error(f"expected {wanted}, found {found}")

    def _error(self, cause: str) -> InputError:
        return InputError(cause, self._path, self._line)
