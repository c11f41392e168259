import json
from dataclasses import replace

import pytest

from matchembeds import InputError, Status, Structure, embed
from matchembeds.formats import read_instances
from matchembeds.generators import (
    PRESETS,
    Aim,
    Difficulty,
    Effort,
    Model,
    Recipe,
    draw,
    generate,
    log_expected,
    preset,
    read_manifest,
    sample,
)
from matchembeds.generators.difficulty import is_trivial
from matchembeds.harness.cli import main
from matchembeds.problem import Instance
from tests.oracle import brute_force

TINY = Recipe("tiny", Model(4, 6, {1: 1, 2: 1}, {"a1": 0.3, "b1": 0.7, "a2": 0.3, "b2": 0.45}))
SMALL = Recipe("small", Model(10, 20, {2: 1}, {"a2": 0.5, "b2": 0.55}, undirected=True))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_manifest_describes_the_files(tmp_path):
    written = generate(TINY, tmp_path, count=20, seed=3)
    manifest = read_manifest(tmp_path)
    assert manifest == written
    assert manifest.recipe["seed"] == 3
    assert set(manifest.answers().values()) == {Status.SAT, Status.UNSAT}
    for path, entry in zip(manifest.paths, manifest.instances, strict=True):
        [instance] = read_instances(path)
        drawn = draw(replace(TINY, seed=3), entry.index).instance
        assert [side.digest for side in instance] == [side.digest for side in drawn]
        assert any(brute_force(*instance)) == (manifest.answers()[path] is Status.SAT)
        assert entry.log_expected == round(log_expected(TINY.model, entry.densities), 4)


def test_an_instance_depends_on_the_seed_but_not_on_count_or_jobs(tmp_path):
    generate("binary", tmp_path / "once", count=5)
    generate("binary", tmp_path / "extended", count=2)
    generate("binary", tmp_path / "extended", count=5, jobs=2)
    generate("binary", tmp_path / "other", count=5, seed=1)
    once = contents(tmp_path / "once")
    assert once == contents(tmp_path / "extended")
    assert len({*once.values(), *contents(tmp_path / "other").values()}) == 12


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("monadic", "ed5fad5f3a5f0182"),
        ("binary", "a8b5e2504c899742"),
        ("ternary", "3f5992cd8da20405"),
        ("graphs", "f0fca5e3a16c8024"),
        ("binary-1", "4eb64b4ca101d4bb"),
        ("ternary-1", "161b630ba645920e"),
        ("graphs-1", "27f89426b80cbdda"),
    ],
)
def test_named_suites_never_change(tmp_path, name, expected):
    manifest = generate(name, tmp_path, count=4, answer_nodes=0)
    assert "".join(entry.sha256[:4] for entry in manifest.instances) == expected


@pytest.mark.parametrize("name", PRESETS)
def test_every_named_suite_can_be_drawn(name):
    source, target = sample(PRESETS[name].model, 0).instance
    assert 0 < len(source) < len(target)


@pytest.mark.parametrize("name", ["monadic", "binary", "ternary"])
def test_presets_are_balanced(name):
    recipe = replace(preset(name), seed=2024)
    answers = [draw(recipe, index, answer_nodes=10**8).answer for index in range(60)]
    assert min(answers.count(Status.SAT), answers.count(Status.UNSAT)) >= 18


@pytest.mark.parametrize(
    ("source", "target", "trivial"),
    [
        ({"p": [1]}, {"p": [1]}, True),  # first fit succeeds
        ({"p": [1, 2]}, {"p": [1], "q": [2]}, True),  # too few facts
        ({"p": [1], "q": [1]}, {"p": [1], "q": [2]}, True),  # no candidate
        ({"p": [1, 2], "q": [2]}, {"p": [1, 2], "q": [1]}, False),  # an augmenting path
        ({"p": [1, 2], "q": [1, 2]}, {"p": [1, 2], "q": [1, 3]}, False),  # a Hall set
    ],
)
def test_monadic_instances_are_trivial_unless_they_need_the_matching(source, target, trivial):
    def build(sets):
        return Structure({name: [(each,) for each in members] for name, members in sets.items()})

    assert is_trivial(Instance(build(source), build(target))) == trivial


def test_effort_and_mix_hold_of_the_written_files(tmp_path):
    difficulty = Difficulty(False, Effort(nodes=150), Effort(nodes=2000), satisfiable=0.25)
    manifest = generate(SMALL, tmp_path, count=8, difficulty=difficulty)
    results = [embed(*read_instances(path)[0], solver="matchembeds") for path in manifest.paths]
    assert all(150 <= result.statistics["nodes"] <= 2000 for result in results)
    assert [bool(result) for result in results] == [False, True, False, False] * 2
    assert max(entry.draws for entry in manifest.instances) > 1
    assert list(manifest.solvers) == ["matchembeds"]


def test_separating_two_solvers():
    difficulty = Difficulty(at_least=Effort(nodes=300), at_most=Effort("auto", nodes=300))
    instance = draw(replace(SMALL, difficulty=difficulty), 0).instance
    assert embed(*instance, solver="auto", node_limit=300).decided
    assert embed(*instance, solver="matchembeds").statistics["nodes"] >= 300


def test_an_undecided_instance_has_no_answer():
    assert draw(preset("graphs"), 0, answer_nodes=10).answer is None
    assert draw(preset("graphs", planted=True), 0, answer_nodes=10).answer is Status.SAT


def test_no_minutes_go_on_an_answer_that_nobody_asked_for():
    wide = preset("binary", predicates={4: 1}, aim=Aim(0, typical=True))
    assert draw(wide, 0).answer is None
    small = preset("binary", predicates={4: 1}, source_size=5, target_size=8, aim=wide.model.aim)
    assert draw(small, 0).answer is not None


@pytest.mark.parametrize(
    ("recipe", "difficulty", "message"),
    [
        (
            TINY,
            Difficulty(at_least=Effort(nodes=10**9)),
            "of 20 draws, 20 too easy.*raise the sizes",
        ),
        (TINY, Difficulty(at_least=Effort("auto", seconds=1e6)), "of 20 draws, 20 too easy"),
        (preset("graphs"), Difficulty(satisfiable=0), "8 undecided.*raise --answer-nodes"),
        (preset("graphs"), Difficulty(at_most=Effort(nodes=1)), "200 too hard"),
    ],
)
def test_a_difficulty_out_of_reach_ends_quickly(tmp_path, recipe, difficulty, message):
    with pytest.raises(InputError, match=message):
        generate(recipe, tmp_path / "suite", difficulty=difficulty, answer_nodes=10)
    assert not (tmp_path / "suite").exists()


def test_a_failure_keeps_the_instances_already_made(tmp_path):
    hopeless = preset("graphs", source_size=3, target_size=5, densities={"b2": 1})
    with pytest.raises(InputError, match="instance 2: of 5 draws, 5 not unsat"):
        generate(hopeless, tmp_path, difficulty=Difficulty(satisfiable=0.8), max_draws=5)
    assert len(read_manifest(tmp_path).answers()) == 2


def test_another_suite_is_replaced_only_by_force(tmp_path):
    generate(TINY, tmp_path, count=3)
    (tmp_path / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"another seed.*--force"):
        generate(TINY, tmp_path, count=2, seed=1)
    with pytest.raises(InputError, match="too easy"):
        generate(TINY, tmp_path, difficulty=Difficulty(at_least=Effort(nodes=10**9)), force=True)
    assert contents(tmp_path) == before
    generate(TINY, tmp_path, count=1, seed=1, force=True)
    assert sorted(contents(tmp_path)) == ["manifest.json", "notes.txt", "tiny-0000.struct"]


@pytest.mark.parametrize("name", ["tiny-0000.struct", "manifest.json"])
def test_a_strangers_file_is_kept(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match="--force"):
        generate(TINY, tmp_path, count=1)
    assert contents(tmp_path) == {name: b"{}"}


def test_an_edited_file_is_kept_and_loses_its_answer(tmp_path):
    first, second = generate(TINY, tmp_path, count=2).paths
    first.write_text("{} {}")
    assert list(read_manifest(tmp_path).answers()) == [second]
    with pytest.raises(InputError, match="has changed"):
        generate(TINY, tmp_path, count=3)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "version 2 is newer"),
        ('"tiny-0000.struct"', '"../other.struct"', "not a file of this folder"),
        ('"sha256"', '"hash"', "lacks the field 'sha256'"),
        ('"answer": "', '"answer": "maybe ', "must be sat, unsat or null"),
        ('"version": 1', '"version" 1', "manifest.json:3: not valid JSON"),
    ],
)
def test_a_bad_manifest_is_refused(tmp_path, old, new, message):
    generate(TINY, tmp_path, count=1)
    path = tmp_path / "manifest.json"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        read_manifest(tmp_path)


def test_the_command_calibrates_a_vocabulary_of_ones_own(tmp_path, capsys):
    options = "--source-size 5 --target-size 8 --predicates 0=1,1=2,4=1 --density a4=0.05"
    assert main(["generate", "binary", *options.split(), "--count=40", f"--out={tmp_path}"]) == 0
    assert "95% interval" in capsys.readouterr().err
    entries = json.loads((tmp_path / "manifest.json").read_text())["instances"]
    assert 10 <= sum(entry["answer"] == "sat" for entry in entries) <= 30


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("quaternary", "unknown suite"),
        ("binary --density b1=2", "from 0 to 1"),
        ("binary --solver vf2 --min-nodes 5", "give seconds for vf2"),
        ("binary --min-nodes 9 --max-nodes 5", "must be below the most"),
        ("binary --planted --satisfiable 0.5", "all satisfiable"),
        ("binary --easy-for auto", "needs --max-nodes"),
    ],
)
def test_the_command_refuses_bad_requests(tmp_path, capsys, options, message):
    assert main(["generate", *options.split(), f"--out={tmp_path}"]) == 2
    assert message in capsys.readouterr().err


def test_a_calibrated_suite_is_carried_on_without_calibrating_again(tmp_path, capsys):
    recipe = preset("binary", source_size=5, target_size=8)
    whole = generate(recipe, tmp_path / "whole", count=4)
    generate(recipe, tmp_path / "parts", count=2)
    parts = generate(recipe, tmp_path / "parts", count=4, progress=True)
    assert (parts.recipe, parts.instances) == (whole.recipe, whole.instances)
    with pytest.raises(InputError, match="another seed"):
        generate(recipe, tmp_path / "parts", seed=9, progress=True)
    assert "threshold" not in capsys.readouterr().err


def test_a_calibrated_suite_never_changes(tmp_path):
    recipe = preset("binary", source_size=5, target_size=8, predicates={1: 1, 2: 1, 4: 1})
    manifest = generate(recipe, tmp_path, count=4)
    assert "".join(entry.sha256[:4] for entry in manifest.instances) == "b89767bbb8ebd830"


def test_a_chosen_aim_is_not_taken_for_the_threshold(tmp_path):
    sizes = {"source_size": 5, "target_size": 8}
    generate(preset("binary", **sizes, aim=Aim(-3, typical=True)), tmp_path, count=1)
    with pytest.raises(InputError, match="another model"):
        generate(preset("binary", **sizes), tmp_path, count=2)
