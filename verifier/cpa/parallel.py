"""Parallel BAM (Beyer and Friedberger, 2018), on processes.

The coordinator owns the cache and gives every graph its first turns. A graph that proves large
goes to a worker, if there is another large one to work on meanwhile. It stays in the cache while it
is away, so a second request for it links to it like any other. Its callers go on with their
waitlists, and apply its exits when it is back. Workers that would be idle get the calls that are
likely to come next. Refinement happens between rounds.
"""

import contextlib
import itertools
import multiprocessing
import signal
import time
from collections import Counter, defaultdict, deque
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, NamedTuple, cast

from matchembeds.verifier.cpa.algorithm import Analysis, Key
from matchembeds.verifier.cpa.domain import Domain, Precision
from matchembeds.verifier.cpa.flow import Flow
from matchembeds.verifier.cpa.graph import Graph, GraphId
from matchembeds.verifier.cpa.lookahead import upcoming_calls
from matchembeds.verifier.verdict import Deadline, UnsupportedError

LARGE = 0.02
"""The seconds of work after which a graph is worth the trip to a worker."""
LONG = 0.05
"""The seconds of work on one graph after which it is worth guessing what follows it."""
FIRST_LEAVE = 5.0
"""The seconds after which a worker returns a graph unfinished, for its callers to see its exits."""
POLL = 0.002
IDS_PER_JOB = 1 << 40


class Job(NamedTuple):
    graph: Graph
    precision: Precision
    first_id: GraphId
    seconds: float


class Report(NamedTuple):
    graphs: dict[GraphId, Graph]
    """The graph of the job, and those of the blocks that it has called."""
    cache: dict[Key, GraphId]
    statistics: Counter[str]


def _tell(worker: Connection, job: Job | None) -> None:
    with contextlib.suppress(ConnectionError):  # a dead worker is reported when we listen to it
        worker.send(job)


class ParallelAnalysis(Analysis):
    def __init__(self, flow: Flow, domain: Domain[Any], deadline: Deadline, jobs: int) -> None:
        super().__init__(flow, domain, deadline)
        self.jobs = jobs
        self.workers: dict[Connection, BaseProcess] = {}
        self.away: dict[Connection, GraphId] = {}
        self.backlog = deque[GraphId]()
        """Large graphs that wait for a worker."""
        self.guesses = deque[tuple[str, Any]]()
        """Blocks and entry states that nobody has asked for yet."""
        self.work = defaultdict[GraphId, float](float)
        self.first_ids = itertools.count(IDS_PER_JOB, IDS_PER_JOB)

    def explore(self, root: GraphId) -> None:
        super().explore(root)
        for connection in self.away:
            _tell(connection, None)  # any message ends a job
        while self.away:
            self._collect(self.deadline.remaining)
        self.backlog.clear()
        self.guesses.clear()

    def step(self) -> bool:
        if self.ready:
            id, _ = self.ready.popitem(last=False)
            if id not in self.backlog and id not in self.away.values():
                self._take_up(id)
        elif not self.backlog and not self._awaited():
            return False
        if self.backlog or self.guesses:
            self._dispatch()
        if self.away:
            must_wait = not self.ready and (self.backlog or self._awaited())
            self._collect(self.deadline.remaining if must_wait else 0)
        return True

    def _awaited(self) -> int:
        """How many of the graphs that are away have a caller, and so are more than a guess."""
        return sum(id in self.callers for id in self.away.values())

    def _take_up(self, id: GraphId) -> None:
        """A turn comes first, since only the coordinator can apply the exits of earlier callees."""
        graph, earlier, started = self.graphs[id], self.work[id], time.perf_counter()
        self.take_turn(graph)
        self.work[id] += time.perf_counter() - started
        if self.work[id] >= LARGE and graph.waitlist and self._has_company(id):
            self.backlog.append(id)
        elif earlier <= LONG < self.work[id] and graph.waitlist:
            self.guesses = deque(upcoming_calls(self, id, Deadline(POLL)))

    def _has_company(self, id: GraphId) -> bool:
        others = set(itertools.islice(self.ready, 8)) - {id}  # they take turns, so a few will tell
        return bool(self.backlog or self._awaited()) or any(self.work[g] >= LARGE for g in others)

    def _dispatch(self) -> None:
        while self.backlog and len(self.away) < self.jobs:
            self._send(self.backlog.popleft())
        # One job is kept for the work that is surely needed.
        while self.guesses and len(self.away) - bool(self._awaited()) < self.jobs - 1:
            graph = self.lookup(*self.guesses.popleft())
            in_hand = graph.id in self.callers or graph.id in self.away.values()
            if graph.waitlist and not in_hand:
                self._send(graph.id)

    def _send(self, id: GraphId) -> None:
        connection = next((c for c in self.workers if c not in self.away), None) or self._hire()
        seconds = max(FIRST_LEAVE, 4 * self.work[id])
        _tell(connection, Job(self.graphs[id], self.precision, next(self.first_ids), seconds))
        self.away[connection] = id
        self.work[id] += seconds
        self.statistics["jobs_sent"] += 1

    def _collect(self, seconds: float) -> None:
        self.deadline.check()
        for connection in cast(list[Connection], wait(list(self.away), min(seconds, 60))):
            try:
                report = connection.recv()
            except EOFError, ConnectionError:
                raise UnsupportedError("a worker process has died") from None
            if isinstance(report, Exception):
                raise report
            id = self.away.pop(connection)
            self.graphs.update(report.graphs)
            for key, found in report.cache.items():
                self.cache.setdefault(key, found)
            self.statistics.update(report.statistics)
            if id in self.callers:
                self._receive(id)

    def _receive(self, id: GraphId) -> None:
        waitlist = self.graphs[id].waitlist
        left = len(waitlist)
        self.resume(id)
        self.wake_callers(id)
        if left and len(waitlist) == left:  # no exits to apply here, so it can stay packed
            self.backlog.append(id)

    def _hire(self) -> Connection:
        """A forked worker inherits the program and its compiled edges, and a z3 of its own."""
        ours, theirs = multiprocessing.Pipe()
        process = multiprocessing.get_context("fork").Process(
            target=self._serve, args=(theirs, [ours, *self.workers]), daemon=True
        )
        process.start()
        theirs.close()
        self.workers[ours] = process
        return ours

    def close(self) -> None:
        for connection, process in self.workers.items():
            process.kill()
            process.join()
            connection.close()

    def _serve(self, connection: Connection, inherited: list[Connection]) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        for other in inherited:  # so that the end of the coordinator reads as end of file
            other.close()
        try:
            while True:
                if job := connection.recv():
                    try:
                        connection.send(self._work(job, connection))
                    except (TimeoutError, MemoryError, UnsupportedError) as error:
                        connection.send(error)
        except EOFError, ConnectionError:
            return

    def _work(self, job: Job, connection: Connection) -> Report:
        graph, analysis = job.graph, Analysis(self.flow, self.domain, self.deadline)
        analysis.precision, analysis.ids = job.precision, itertools.count(job.first_id)
        analysis.graphs[graph.id], analysis.callers[graph.id] = graph, []
        analysis.resume(graph.id)
        leave, seen, poll = Deadline(job.seconds), len(graph.exits), Deadline(POLL)
        while analysis.step():
            if any(location in self.flow.failures for _, location, _ in graph.exits[seen:]):
                break
            seen = len(graph.exits)
            if not poll.remaining:
                if connection.poll() or not leave.remaining:
                    break
                poll = Deadline(POLL)
        return Report(analysis.graphs, analysis.cache, analysis.statistics)
