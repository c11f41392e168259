"""Search for a run that the proof does not refute; if it cannot happen, learn why, and go on."""

from collections.abc import Iterator

from matchembeds.index import StructureIndex
from matchembeds.verifier.cfa import Program
from matchembeds.verifier.proofspace.feasibility import find_run
from matchembeds.verifier.proofspace.interpolation import refute
from matchembeds.verifier.proofspace.product import Product
from matchembeds.verifier.proofspace.search import Search
from matchembeds.verifier.verdict import Deadline, Outcome, UnsupportedError, Verdict

MAX_UNEXPLAINED = 100  # impossible runs without a linear refutation, before giving up on a bug


def prove(
    program: Program, index: StructureIndex, deadline: Deadline, statistics: dict[str, float]
) -> Iterator[Verdict | None]:
    """Yield None after each configuration, and at last the verdict.

    The program has no calls. `index` starts empty, and `statistics` is kept current.
    """
    product = Product(program, deadline)
    search = Search(product, index, deadline)
    unexplained = []
    statistics |= {"refinements": 0, "predicates": 0}
    for node in search.steps():
        statistics["configurations"] = search.expansions
        if node is None or search.retract(node):  # later lessons may already rule the run out
            yield None
            continue
        word = product.word([(parent.configuration, move) for parent, move, _ in node.ancestry()])
        if triples := refute(word, deadline):
            product.proof.learn(triples)
            search.epoch += 1
            predicates = sum(map(len, product.proof.bounds.values()))
            statistics |= {"refinements": search.epoch, "predicates": predicates}
            if search.retract(node):
                continue
        elif run := find_run(program, word, deadline):
            yield Verdict(Outcome.UNSAFE, run)
            return
        unexplained.append(word[-1].letter.edges[-1].line)
        if len(unexplained) == MAX_UNEXPLAINED:
            break
    if unexplained:
        raise UnsupportedError(
            f"line {unexplained[0]}: linear inequalities do not suffice to rule out this error"
        )
    yield Verdict(Outcome.SAFE, reason=f"a proof space of {statistics['predicates']} predicates")
