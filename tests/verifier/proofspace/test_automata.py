import itertools
import random

import pytest

from matchembeds import InputError
from matchembeds.verifier.api import read_task, run_engine
from matchembeds.verifier.proofspace.automata import Application, Connective, Equality
from matchembeds.verifier.proofspace.reader import read_automaton
from matchembeds.verifier.tasks import Task
from tests.oracle import SHARED, needs_shared

PUBLIC = "bakery count_threads count_threads_bug incdec local localdec ticket ticket-live"
ARITIES = {"n": 0, "p": 1, "q": 1, "e": 2}


def decide(text):
    return run_engine(Task("test.pa", text), "proof-space")


def accepts(automaton, word, threads):
    """By the definition: substitute the rules from the last letter to the first."""

    def holds(formula, values, length):
        if isinstance(formula, Equality):
            return (values[formula.left] == values[formula.right]) == formula.holds
        if isinstance(formula, Application):
            if not length:
                return formula.predicate in automaton.final
            letter, thread = word[length - 1]
            arguments = [*(values[name] for name in formula.variables), thread]
            return any(
                holds(rule.body, dict(zip(rule.variables, arguments, strict=True)), length - 1)
                for rule in automaton.rules.get((formula.predicate, letter), ())
            )
        if isinstance(formula, Connective):
            parts = (holds(part, values, length) for part in formula.parts)
        else:
            parts = (holds(formula.body, {**values, formula.variable: t}, length) for t in threads)
        return all(parts) if formula.every else any(parts)

    return holds(automaton.start, {}, len(word))


def random_automaton(rng):
    """Rules only lead to later layers, so no accepted word has more than three letters."""

    def formula(scope, layer, depth):
        if depth:
            parts = [formula(scope, layer, rng.randrange(depth)) for _ in range(2)]
            return "(" + rng.choice([" /\\ ", " /\\ ", " \\/ "]).join(parts) + ")"
        if rng.random() < 0.35:
            return f"{rng.choice(scope)} {rng.choice(['=', '!='])} {rng.choice(scope)}"
        name = rng.choice(list(ARITIES))
        return f"{name}{layer}({', '.join(rng.choices(scope, k=ARITIES[name]))})"

    lines = [f"start: exists i j. p0(i) /\\ {formula('ij', 0, 1)}.", "final: n3, p3, e3, q2."]
    for layer, (name, arity), letter in itertools.product(range(3), ARITIES.items(), "ab"):
        for _ in range(rng.choice([0, 1, 1, 1, 2])):
            body = formula("ij"[:arity] + "k", layer + 1, 2)
            lines.append(f"{name}{layer}({', '.join('ij'[:arity])}) --( {letter} : k )-> {body}.")
    return "\n".join(lines)


def test_agrees_with_trying_every_word():
    answers = []
    for seed in range(60):
        automaton = read_automaton(text := random_automaton(random.Random(seed)))
        verdict = decide(text)
        answers.append(verdict.status)
        if verdict.status == "unsafe":
            assert accepts(automaton, [(s.statement, s.thread) for s in verdict.trace], range(8))
        else:  # threads 3 and 4 are spare witnesses, and the others suffice up to renaming
            letters = list(itertools.product("ab", range(3)))
            words = (*itertools.product(letters, repeat=n) for n in range(4))
            assert not any(accepts(automaton, word, range(5)) for word in words), seed
    assert min(answers.count("safe"), answers.count("unsafe")) > 10


def test_covering_ends_a_search_that_grows_for_ever():
    text = """start: go().  final: done.
        go() --( a : i )-> go() /\\ owes(i).
        owes(i) --( a : j )-> i != j /\\ owes(i)."""
    assert decide(text).status == "safe"


def test_forall_also_binds_threads_that_act_only_later():
    text = """start: go() /\\ forall i. silent(i).  final: silent.
        go() --( a : i )-> true.
        silent(i) --( a : j )-> %s."""
    assert decide(text % "silent(i)").status == "unsafe"
    assert decide(text % "i != j /\\ silent(i)").status == "unknown"


def test_syntax():
    automaton = read_automaton(
        """(* a (* nested *) comment *) start: {x <= 0}() \\/ s=t:12() /\\ true.
        final: .
        <p>(i,j)--(x--:k)->if i=k then false else [q](j) \\/ j!=k."""
    )
    first, second = automaton.start.parts
    assert (first.predicate, second.parts[0].predicate) == ("{x <= 0}", "s=t:12")
    (rule,) = automaton.rules["<p>", "x--"]
    tests = [branch.parts[0] for branch in rule.body.parts]
    assert tests == [Equality("i", "k", True), Equality("i", "k", False)]
    assert (rule.variables, rule.line, automaton.final) == (("i", "j", "k"), 3, frozenset())


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("p() --( a : i )-> q(j).", "variable j is not bound"),
        ("p(i) --( a : j )-> true.", "p has arity 1 here and 0 earlier"),
        ("q(i) --( a : i )-> true.", "must be distinct"),
        ("p() --( a )-> true.", "expected ':', found '\\)->'"),
        ("p() --( a : i )-> true\n", "found the end of the file"),
        ("(* open", "comment is never closed"),
        ("{open", "never closed"),
        ("p() --( a : i )-> " + "(" * 5000, "nested more than 100"),
    ],
    ids=range(8),
)
def test_errors_name_file_line_and_cause(rest, cause):
    with pytest.raises(InputError, match=f"^test.pa:3: .*{cause}"):
        decide(f"start: p().\nfinal: q.\n{rest}")


@needs_shared
@pytest.mark.parametrize("name", PUBLIC.split())
def test_public_automata(name):
    verdict = run_engine(read_task(SHARED / "automata" / f"{name}.pa"))
    assert verdict.status == ("safe" if name == "count_threads" else "unsafe")
