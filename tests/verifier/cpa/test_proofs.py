import networkx
import pytest

from matchembeds.verifier.api import load_program, run_engine
from matchembeds.verifier.cpa import algorithm, export, parallel, plans, workloads
from matchembeds.verifier.cpa.algorithm import Analysis
from matchembeds.verifier.cpa.flow import Flow
from matchembeds.verifier.cpa.refinement import Cegar
from matchembeds.verifier.cpa.value import ValueDomain
from matchembeds.verifier.verdict import Deadline, Outcome
from tests.verifier.programs import task_of

DRIVERS = [workloads.layered_driver(8, seed) for seed in range(4)]


def proof_of(task, engine, folder):
    assert run_engine(task, engine, proof=folder / "proof.graphml").status is Outcome.SAFE
    return networkx.read_graphml(folder / "proof.graphml", force_multigraph=True)


def holes(proof):
    return [name for name, is_hole in proof.nodes(data="hole") if is_hole]


def analysis_of(task):
    program = load_program(task)
    flow = Flow(program, plans.all_blocks(program))
    return Analysis(flow, ValueDomain(flow, Deadline()), Deadline())


@pytest.mark.parametrize(
    ("engine", "tasks"),
    [
        ("bam-value", DRIVERS),
        ("bam-value:jobs=2", DRIVERS),
        ("bam-predicate:blocks=all", [workloads.layered_driver(3)]),
    ],
)
def test_copy_on_write_leaves_no_holes(engine, tasks, tmp_path, monkeypatch):
    monkeypatch.setattr(parallel, "LARGE", 0)
    monkeypatch.setattr(algorithm, "TURN", 1)
    for task in tasks:
        proof = proof_of(task, engine, tmp_path)
        assert not holes(proof)
        assert networkx.descendants(proof, "g0n0") | {"g0n0"} == set(proof)
        kinds = {kind for _, _, kind in proof.edges(data="kind")}
        assert kinds == {"step", "summary", "call", "return"}


def test_refinement_in_place_leaves_a_hole_where_another_caller_shared_the_block(tmp_path):
    task = task_of("""
        int ready, other;
        void prepare(void) { ready = 1; }
        void wait(void) {}
        int main(void) {
          if (__VERIFIER_nondet_int())
            { prepare(); other = 1; prepare(); if (!other) reach_error(); }
          else { prepare(); wait(); wait(); wait(); if (!ready) reach_error(); }
        }""")
    assert holes(proof_of(task, "bam-value:blocks=all+refinement=in-place", tmp_path))
    assert not holes(proof_of(task, "bam-value:blocks=all", tmp_path))


def test_copy_on_write_changes_no_node_of_a_block(monkeypatch):
    analysis, snapshots = analysis_of(DRIVERS[0]), []
    cegar, explore = Cegar(analysis, in_place=False), analysis.explore

    def explore_and_record(root):
        explore(root)
        snapshots.extend((id, dict(g.nodes)) for id, g in analysis.graphs.items() if id != root)

    monkeypatch.setattr(analysis, "explore", explore_and_record)
    assert cegar.run().status is Outcome.SAFE
    assert analysis.statistics["refinements"] > 10
    assert all(nodes.items() <= analysis.graphs[id].nodes.items() for id, nodes in snapshots)


@pytest.mark.parametrize("task", DRIVERS, ids=lambda task: task.path)
def test_the_proof_is_closed(task):
    """Every way on from a state leads to a state, and every exit of a callee is applied."""
    analysis = analysis_of(task)
    cegar = Cegar(analysis, in_place=False)
    assert cegar.run().status is Outcome.SAFE
    for graph in export.used_graphs(analysis, cegar.root):
        taken = {(parent, via) for _, _, parent, via, _ in graph.nodes.values()}
        taken |= {(parent, via) for parent, via, cover in graph.covered if cover in graph.nodes}
        for node, (location, state, *_) in graph.nodes.items():
            if location in analysis.flow.sites:
                callee = analysis.graphs[graph.links[node].callee]
                returns = analysis.flow.sites[location].returns
                ways = [
                    (callee.id, exit, returns[at].landing, label)
                    for exit, at, result in callee.exits
                    if at in returns
                    for label, _, _ in analysis.domain.expand(
                        location, state, at, result, analysis.precision
                    )
                ]
            else:
                successors = analysis.domain.transfer(location, state, analysis.precision)
                ways = [label for label, _, _ in successors]
            assert {(node, way) for way in ways} <= taken


def test_dot_holds_the_same_graph(tmp_path):
    proof = proof_of(DRIVERS[0], "bam-value", tmp_path)
    run_engine(DRIVERS[0], "bam-value", proof=tmp_path / "proof.dot")
    text = (tmp_path / "proof.dot").read_text()
    assert text.count(" -> ") == proof.number_of_edges()
    assert text.count("subgraph") == proof.number_of_nodes()
