"""The habits of third-party solvers that the back ends work around. A failure means one changed."""

import os
import shutil
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
import rustworkx as rx
from ortools.sat.python import cp_model
from pysat.solvers import Cadical195

from matchembeds import Structure
from matchembeds.problem import Options
from matchembeds.solvers import get_solver

needs_glasgow = pytest.mark.skipif(not shutil.which("glasgow_subgraph_solver"), reason="no Glasgow")


def test_both_vf2_libraries_are_induced_by_default():
    matcher = nx.isomorphism.GraphMatcher(nx.complete_graph(3), nx.path_graph(3))
    assert (matcher.subgraph_is_isomorphic(), matcher.subgraph_is_monomorphic()) == (False, True)
    graphs = rx.generators.complete_graph(3), rx.generators.path_graph(3)
    assert not rx.is_subgraph_isomorphic(*graphs)
    assert rx.is_subgraph_isomorphic(*graphs, induced=False)


def test_rustworkx_passes_nodes_and_edges_in_opposite_orders():
    def graph(name):
        built = rx.PyDiGraph()
        built.add_edge(built.add_node(name), built.add_node(name), name)
        return built

    nodes, edges = set(), set()
    assert rx.is_subgraph_isomorphic(
        graph("host"),
        graph("pattern"),
        node_matcher=lambda *pair: nodes.add(pair) or True,
        edge_matcher=lambda *pair: edges.add(pair) or True,
        induced=False,
    )
    assert (nodes, edges) == ({("host", "pattern")}, {("pattern", "host")})


def test_pysat_takes_a_memoryview_but_not_numpy_integers():
    clause = np.array([1, 2], np.int32)
    with Cadical195() as solver:
        solver.add_clause(clause.data)
        assert not solver.solve([-1, -2])
        with pytest.raises(TypeError):
            solver.add_clause(clause)


def test_cp_sat_rejects_an_empty_domain_with_a_truthy_status():
    model = cp_model.CpModel()
    model.proto.variables.add()
    status = cp_model.CpSolver().solve(model)
    assert status == cp_model.MODEL_INVALID
    assert status


def test_cp_sat_is_held_to_the_threads_asked_for(monkeypatch):
    used, solve = [], cp_model.CpSolver.solve
    monkeypatch.setattr(
        cp_model.CpSolver, "solve", lambda self, model: used.append(self) or solve(self, model)
    )
    edge = Structure({"e": [(0, 1)]})
    get_solver("ortools").solve(edge, edge, Options())
    assert cp_model.CpSolver().parameters.num_workers == 0  # all cores
    assert used[0].parameters.num_workers == 1


def test_ctrl_c_stops_each_library_and_does_not_read_as_no():
    """Left alone, some swallow the signal, some raise their own error, and some never look."""
    names = ["lingeling", "cadical", "kissat", "ortools", "vf2", "vf2-rustworkx"]
    if shutil.which("cryptominisat5"):
        names.append("cryptominisat")
    script = """if True:
        import signal, subprocess, sys, time
        import networkx as nx
        from matchembeds import from_networkx
        from matchembeds.problem import Options
        from matchembeds.solvers import get_solver

        def interrupt(work):
            try:
                subprocess.Popen("sleep 0.2; kill -INT $PPID", shell=True)
                print(work())
            except KeyboardInterrupt:
                print("stopped")

        signal.signal(signal.SIGINT, signal.default_int_handler)
        hard = from_networkx(nx.complete_graph(17)), from_networkx(nx.turan_graph(32, 16))
        for solver in map(get_solver, sys.argv[1:]):
            interrupt(lambda: solver.solve(*hard, Options()))
            interrupt(lambda: time.sleep(60))  # the usual handler is back
    """
    ran = subprocess.run([sys.executable, "-c", script, *names], capture_output=True, timeout=300)
    assert ran.stdout.split().count(b"stopped") == 2 * len(names), ran


def test_pysat_searches_outside_the_calling_process(monkeypatch):
    """Its SIGINT handler can corrupt the heap, and it exits when an allocation fails."""
    monkeypatch.setattr(Cadical195, "solve", lambda self: os._exit(0))
    cycle = Structure({"e": [(a, (a + 1) % 10) for a in range(10)]})
    assert get_solver("cadical").solve(cycle, cycle, Options()).status == "error"


@pytest.fixture
def glasgow(tmp_path):
    def finds(pattern, host, *flags):
        paths = tmp_path / "pattern", tmp_path / "host"
        for path, text in zip(paths, (pattern, host), strict=True):
            path.write_text(text.replace(" ", "\n"))
        command = ["glasgow_subgraph_solver", "--format", "csv", *flags, *paths]
        return b"status = true" in subprocess.run(command, capture_output=True, timeout=60).stdout

    return finds


@needs_glasgow
def test_glasgow_keeps_one_label_for_an_edge(glasgow):
    assert [glasgow(f"a,b,{label}", "c,d,x c,d,y") for label in "xy"] == [False, True]


@needs_glasgow
def test_glasgow_is_sound_on_digraphs_without_clique_detection(glasgow):
    assert not glasgow("a>b b>a", "a>b b>c c>a", "--no-clique-detection")
    assert glasgow("a>b b>a", "a>b b>c c>b", "--no-clique-detection")


@needs_glasgow
def test_glasgow_says_no_to_the_empty_pattern(glasgow):
    assert not glasgow("", "a,b")
