import pandas as pd
import pytest

from matchembeds import InputError
from matchembeds.harness.reports import format_table, load, summary

CLEAN = """\
instance,solver,status,seconds
007,mine,sat,0.25
NA,mine,unsat,1250.5
é,mine,timeout,
"""
SAVED_OTHERWISE = {
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1250", "1.250"),
    "thousands commas": CLEAN.replace("1250.5", '"1,250.5"'),
    "units": CLEAN.replace("0.25", "0.25 s"),
    "spaces": CLEAN.replace(",", " , "),
    "title and blank rows": "Results, by instance\n\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "comment and total": CLEAN + "# one core\nTotal,,,1250.75\n",
    "two files joined": CLEAN.replace("NA,", "instance,solver,status,seconds\nNA,"),
    "pandas index": ",".join(["", *CLEAN.splitlines(keepends=True)]),
    "decomposed accent": CLEAN.replace("é", "e\u0301"),
    "other words": "Benchmark,Tool,Result,Wall time (s)\n"
    "007,mine,SATISFIABLE,0.25\nNA,mine,Unsat,1250.5\né,mine,Time-out,n/a\n",
    "one solver": CLEAN.replace("solver,", "").replace("mine,", ""),
}


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "mine.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(path)

    return read


def rows(runs):
    return runs[["instance", "solver", "status", "seconds"]].fillna({"seconds": -1}).values.tolist()


@pytest.mark.parametrize("content", [CLEAN, *SAVED_OTHERWISE.values()], ids=["", *SAVED_OTHERWISE])
def test_a_file_reads_the_same_however_it_was_saved(read, content):
    assert rows(read(content)) == [
        ["007", "mine", "sat", 0.25],
        ["NA", "mine", "unsat", 1250.5],
        ["é", "mine", "timeout", -1],
    ]


def test_a_column_for_each_solver(read):
    runs = read("problem;old;new;remark\na;1,500;0,5;easy\nb;TO;>60;\nc;;MO;\nMean;1,5;0,5;\n")
    assert rows(runs) == [
        ["a", "old", "solved", 1.5],
        ["b", "old", "timeout", -1],
        ["c", "old", "unknown", -1],
        ["a", "new", "solved", 0.5],
        ["b", "new", "timeout", -1],
        ["c", "new", "memout", -1],
    ]


@pytest.mark.parametrize("name", ["=1+1", "-O2", "+x", "@x", "'=x", "''-x", "'x", 'a,"b"'])
def test_a_name_that_we_wrote_is_read_back(read, name):
    written = format_table(pd.DataFrame({"instance": [name], name: [1.5]}), "csv")
    assert rows(read(written)) == [[name, name, "solved", 1.5]]


def test_a_frame_may_have_a_column_for_each_solver():
    frame = pd.DataFrame({"instance": [1, 2], "old": [3.0, float("inf")], "new": [1.0, 2.0]})
    assert summary(frame)[["solver", "solved", "timeout"]].values.tolist() == [
        ["new", 2, 0],
        ["old", 1, 1],
    ]


@pytest.mark.parametrize(("yes", "no"), [("True", "False"), ("1", "0")])
def test_a_flag_in_place_of_the_status(read, yes, no):
    runs = read(f"instance,solver,time,solved\na,x,1,{yes}\nb,x,60,{no}\n")
    assert list(runs["status"]) == ["solved", "unknown"]


def test_the_decimal_mark_is_the_same_for_the_whole_file(read):
    runs = read("instance;solver;seconds;timeout;nodes\na;x;0,5;3.600;1.234\n")
    assert runs[["seconds", "timeout", "nodes"]].values.tolist() == [[0.5, 3600, 1234]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "found no header"),
        ("instance,solver,status,seconds\n", "no runs"),
        ("instance,old,new\n", "no runs"),
        ("instance,solver,status,ms\na,x,sat,1\n", "no 'seconds' column"),
        ("instance,who,seconds\na,x,1\na,y,2\n", "no 'solver' column"),
        ("instance,solver,seconds,seconds\na,x,1,2\n", ":1: two columns are named 'seconds'"),
        ("title\n\n" + CLEAN.replace("unsat", "maybe"), ":5: unknown status 'maybe'"),
        (CLEAN.replace("0.25", "-3"), ":2: a solved run needs a number of seconds"),
        (CLEAN.replace("0.25", "quick"), ":2: .* not 'quick'"),
        (CLEAN.replace("0.25", "0,25"), ":2: more cells than the header"),
        (CLEAN.replace("NA,mine", "NA,"), ":3: the solver is missing"),
        ("instance;x\na;1,250\n", ":2: the comma in '1,250' may mark decimals or thousands"),
        ("instance;x\na;1,5\nb;2.5\n", ":3: '2.5' has a decimal point"),
        ("instance,x\na,1\nb,slow\n", ":3: 'slow' is neither seconds nor"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_bad_files_name_the_line_and_cause(read, content, message):
    with pytest.raises(InputError, match=rf"mine\.csv.*{message}"):
        read(content)
