"""CEGAR with lazy refinement over nested graphs, by copy-on-write or in place.

A refinement explores again only what lies below the first node of each trace that the precision
has outgrown. Copy-on-write (Friedberger, 2017) cuts a copy of the graph, so other callers keep the
block abstraction they used. Cutting in place leaves those callers with holes.
"""

from collections import defaultdict
from collections.abc import Sequence

from matchembeds.verifier.cpa.algorithm import Analysis
from matchembeds.verifier.cpa.graph import GraphId
from matchembeds.verifier.cpa.paths import Move, Trace, fingerprint, path_to
from matchembeds.verifier.verdict import Counterexample, Outcome, Verdict

PATIENCE = 32
"""How many error paths that the domain cannot rule out to pass over, in search of a real one."""
Cuts = dict[GraphId, set[int]]


class Cegar:
    def __init__(self, analysis: Analysis, in_place: bool) -> None:
        self.analysis, self.in_place = analysis, in_place
        self.root = analysis.lookup("main", analysis.domain.top).id
        self.seen: set[int] = set()

    def run(self) -> Verdict:
        analysis, passed_over = self.analysis, 0
        errors = analysis.flow.blocks["main"].exits
        while passed_over < PATIENCE:
            for error in errors:  # a path that was passed over must not cover the next one
                analysis.graphs[self.root].reached[error].clear()
            analysis.explore(self.root)
            exits = analysis.graphs[self.root].exits
            if not exits:
                break
            outcome = self._examine(path_to(analysis.graphs, self.root, exits[0][0]))
            if isinstance(outcome, Counterexample):
                return Verdict(Outcome.UNSAFE, outcome)
            if outcome:
                analysis.statistics["refinements"] += 1
                self._cut(outcome)
            else:
                passed_over += 1
                del exits[0]
        if any(node[0] in errors for node in analysis.graphs[self.root].nodes.values()):
            return Verdict(Outcome.UNKNOWN, reason="the domain cannot rule out a spurious path")
        return Verdict(Outcome.SAFE, reason="no abstract state reaches the error")

    def _examine(self, path: Sequence[Trace]) -> Counterexample | Cuts:
        """A real run, or where to explore again: nowhere if that would find the same path."""
        analysis = self.analysis
        if any(trace.end is None for trace in path):
            analysis.statistics["holes_met"] += 1
        elif (mark := fingerprint(path)) in self.seen:
            analysis.statistics["repeated_counterexamples"] += 1
        else:
            self.seen.add(mark)
        if cuts := self._outdated(path):
            return cuts
        attempts = analysis.domain.refine(path)
        if isinstance(attempts, Counterexample):
            return attempts
        for increment in attempts:
            analysis.precision.extend(increment, analysis.flow)
            if cuts := self._outdated(path):
                break
        return cuts

    def _outdated(self, path: Sequence[Trace]) -> Cuts:
        """In each trace, the first node whose successor might come out differently today."""
        precision, sites = self.analysis.precision, self.analysis.flow.sites
        cuts: Cuts = defaultdict(set)
        changed: set[Trace] = set()

        def is_outdated(trace: Trace, move: Move) -> bool:
            if trace.graph.nodes[move.node][4] < len(precision[move.target]):
                return True
            if move.callee is None:
                return False
            reduced_with = trace.graph.links[move.parent].precision
            entry = sites[move.source].block.entry
            return move.callee in changed or reduced_with < len(precision[entry])

        for trace in path:
            first = next((move for move in trace.moves if is_outdated(trace, move)), None)
            if first:
                cuts[trace.graph.id].add(first.parent)
            if first or trace.end is None:
                changed.add(trace)
        return cuts

    def _cut(self, cuts: Cuts) -> None:
        graphs, cache = self.analysis.graphs, self.analysis.cache
        for id, nodes in cuts.items():
            graph = graphs[id]
            key = self.analysis.key(graph.block, graph.entry)
            is_newest = cache.get(key, id) == id
            if self.in_place or id == self.root:  # nothing links to the root
                pruned = graph.without_successors(nodes, id)
            elif is_newest:
                pruned = graph.without_successors(nodes, next(self.analysis.ids))
            else:
                continue
            graphs[pruned.id] = pruned
            if is_newest:
                cache[key] = pruned.id
