"""Whether a predicate automaton accepts any word."""

from matchembeds.index import StructureIndex
from matchembeds.verifier.proofspace.automata import Configurations, PredicateAutomaton
from matchembeds.verifier.proofspace.search import Search
from matchembeds.verifier.verdict import Deadline, Outcome, Step, Verdict

MAX_UNIVERSE = 8  # threads tried for an automaton with `forall`


def decide_emptiness(
    automaton: PredicateAutomaton, index: StructureIndex, deadline: Deadline
) -> Verdict:
    """`safe` if it is empty, and `unsafe` with a word. Whatever `index` holds is dropped.

    With `forall`, a word found for any number of threads must be confirmed for a fixed number.
    """
    word = _find_word(automaton, None, index, deadline)
    if word is None:
        return Verdict(Outcome.SAFE, reason="the automaton accepts no word")
    if automaton.is_universal:
        words = (_find_word(automaton, n, index, deadline) for n in range(1, MAX_UNIVERSE + 1))
        if (word := next((word for word in words if word is not None), None)) is None:
            reason = f"no word is accepted with up to {MAX_UNIVERSE} threads; with more, one may be"
            return Verdict(Outcome.UNKNOWN, reason=reason)
    return Verdict(Outcome.UNSAFE, trace=word)


def _find_word(
    automaton: PredicateAutomaton, threads: int | None, index: StructureIndex, deadline: Deadline
) -> list[Step] | None:
    for key in list(index):
        index.remove(key)
    search = Search(Configurations(automaton, threads, deadline), index, deadline)
    for node in filter(None, search.steps()):
        moves = [move for _, move, _ in reversed(node.ancestry())]
        return [Step(thread, automaton.letters[letter], letter, {}) for letter, thread, _ in moves]
    return None
