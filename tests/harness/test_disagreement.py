import random

import pytest

from matchembeds import InputError, Instance, Structure, bench, read_instances, write_instances
from matchembeds.generators import generate
from matchembeds.harness.disagreement import DisagreementError
from matchembeds.harness.expected import read_table
from matchembeds.harness.reports import Race, load
from matchembeds.harness.shrink import shrink
from tests.harness.puppets import FORGER, HONEST, LIAR, write_suite
from tests.oracle import brute_force, random_instance

pytestmark = pytest.mark.usefixtures("stage")


def dispute(solvers, paths="suite"):
    with pytest.raises(DisagreementError) as caught:
        bench(paths, solvers, out="runs", timeout=60)
    return caught.value


def test_a_false_unsat_is_shrunk_to_its_cause_and_reported_again_on_resuming(stage):
    write_suite(stage / "suite", "", "")
    looped = Structure({"e": [(0, 1), (1, 2), (2, 2), (3, 0)], "f": [(1, 3)]})
    write_instances("suite/loop.struct", [(looped, looped)])
    for _ in range(2):
        error = dispute([HONEST, LIAR])
        assert "loop.struct: honest says sat, liar says unsat" in str(error)
        assert len(error.runs) == 6
        (path,) = (stage / "runs/disagreements").iterdir()
        assert path.name in str(error)
        ((source, target),) = read_instances(path)
        assert [(len(each), each.fact_count) for each in (source, target)] == [(1, 1), (1, 1)]


def test_answers_are_checked_against_earlier_races_in_the_folder(stage):
    loop = Structure({"e": [(0, 0)]})
    write_instances("loop.struct", [(loop, loop)])
    bench("loop.struct", [LIAR], out="runs", timeout=60)
    assert "liar says unsat" in str(dispute([HONEST], "loop.struct"))


def test_a_false_embedding_never_counts_as_sat(stage):
    write_suite(stage / "suite", "")
    error = dispute([FORGER])
    assert list(error.runs["status"]) == ["error"]
    assert "answers on suite/0.struct" in Race.of(load("runs")).dispute
    assert "forger gives a wrong answer" in str(error)
    assert len(list((stage / "runs/disagreements").iterdir())) == 1


def test_a_table_above_the_instances_gives_known_answers(stage):
    write_suite(stage / "suite/part", "", "", "")
    table = "instance\tstatus\npart/0.struct\t%s\npart/1.struct\tunsat\npart/2.struct\tunknown\n"
    (stage / "suite/expected.tsv").write_text(table % "sat")
    runs = bench("suite/part", [HONEST], out="runs", timeout=60)
    assert list(runs["expected"].fillna("")) == ["sat", "unsat", ""]
    (stage / "suite/expected.tsv").write_text(table % "unsat")
    assert "honest says sat, the known answer is unsat" in str(dispute([HONEST]))


def test_a_manifest_gives_known_answers_until_a_file_is_edited(stage):
    manifest = generate("monadic", "suite", count=2)
    manifest.paths[1].write_text("{p(1)} {p(2)}")
    runs = bench("suite", "vf2", timeout=1e-4)
    assert list(runs["expected"].fillna("")) == [manifest.instances[0].answer, ""]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffInstance\tStatus\r\n\r\na.struct\tSAT\r\n",
        "Known answers\n\nstatus;note;instance\n sat ;x;./a.struct\n;;\n",
        'instance,status\n# checked\n"a.struct",sat\nb.struct,\n',
        "instance   status\na.struct   sat",
    ],
)
def test_a_table_is_read_as_people_save_it(stage, text):
    (stage / "expected.tsv").write_bytes(text.encode())
    assert read_table(stage / "expected.tsv") == {str(stage / "a.struct"): "sat"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("instance\tstatus\na\tyes\n", "tsv:2: the status of a is 'yes'"),
        ("instance\tstatus\na\tsat\na\tunsat\n", "tsv:3: a is listed as both"),
        ("instance,status\n,sat\n", "tsv:2: the instance is missing"),
        ("a\tsat\n", "needs a header"),
    ],
)
def test_a_doubtful_table_is_refused(stage, text, cause):
    (stage / "expected.tsv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_table(stage / "expected.tsv")


@pytest.mark.parametrize("seed", range(15))
def test_shrinking_reaches_a_failure_that_needs_every_element(seed):
    def fails(instance):
        return next(brute_force(*instance), None) is None

    instance = Instance(*random_instance(random.Random(seed), 4))
    while not fails(instance):
        instance = Instance(*random_instance(random.Random(seed := seed + 100), 4))
    source, target = small = shrink(instance, fails, lambda: True)
    assert fails(small)
    assert len(target) == target.fact_count == 0
    assert len(source) + source.fact_count == 1
    assert shrink(instance, fails, lambda: False) is instance
