import gzip
import lzma
import os
from pathlib import Path

import pytest

from matchembeds import (
    InputError,
    Structure,
    read_instances,
    read_structure,
    scan,
    write_instances,
    write_structure,
)
from matchembeds.formats import FORMATS, dumps, files

EDGE = Structure({"e": [("a", "b"), ("b", "a")]})
LABELLED = Structure({"e": [(0, 1)], "e:1": [(0, 1)], "v:2": [(0,), (1,)]})


@pytest.mark.parametrize(("suffix", "unpack"), [(".gz", gzip.decompress), (".XZ", lzma.decompress)])
def test_compressed_files_depend_on_their_content_alone(tmp_path, suffix, unpack):
    first, second = tmp_path / f"a.struct{suffix}", tmp_path / "new" / f"b.struct{suffix}"
    for path in (first, second):
        write_instances(path, [(EDGE, EDGE)] * 2)
    assert first.read_bytes() == second.read_bytes()
    assert suffix != ".gz" or first.read_bytes()[4:8] == bytes(4)  # the date
    assert unpack(first.read_bytes()).decode() == dumps([EDGE] * 4)
    assert read_instances(first) == [(EDGE, EDGE)] * 2


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("line_end", ["\r\n", "\r", " \n\n"])
def test_byte_order_marks_line_ends_and_blank_lines_change_nothing(tmp_path, format, line_end):
    graph = {"labelledlad": LABELLED, "vertexlabelledlad": Structure({"v:1": [(0,)]})}
    clean, saved = tmp_path / "clean", tmp_path / "saved"
    write_structure(clean, graph.get(format, EDGE), format)
    saved.write_bytes(clean.read_text().rstrip().replace("\n", line_end).encode("utf-8-sig"))
    assert read_structure(saved, format) == read_structure(clean, format)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.struct", None, ": No such file"),
        ("a.struct", b"{}\n{p(K\xf6ln)}", ":2: this is not UTF-8"),
        ("a.struct", "{}{}".encode("utf-16"), ":1: this is not UTF-8"),
        ("a.struct", b"", ": expected pairs of source and target, found 0"),
        ("a.struct", b"{}", ": expected pairs of source and target, found 1 structure; name"),
        ("a.struct", b"{p(1)} {p(1, 2)}", ": predicate p has arity 1 in the source and 2"),
        ("a.struct.gz", b"{}{}", ": cannot be decompressed"),
        ("a.struct.xz", lzma.compress(b"{}{}")[:-9], ": cannot be decompressed"),
        ("a.txt", b"{}{}", ": the extension does not tell the format"),
    ],
)
def test_bad_files_are_named(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError) as caught:
        read_instances(tmp_path / name)
    assert str(caught.value).startswith(f"{tmp_path / name}{message}")


def test_the_size_limit_applies_after_decompression(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    (tmp_path / "a.struct.gz").write_bytes(gzip.compress(b"{}" + b" " * 2000))
    with pytest.raises(InputError, match="at most 1,000 bytes"):
        read_structure(tmp_path / "a.struct.gz")


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def interrupt(descriptor):
        raise KeyboardInterrupt

    write_structure(tmp_path / "a.struct", EDGE)
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_structure(tmp_path / "a.struct", LABELLED)
    assert [read_structure(path) for path in tmp_path.iterdir()] == [EDGE]


def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "a.struct").touch(0o600)
    write_structure(tmp_path / "a.struct", EDGE)
    assert (tmp_path / "a.struct").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("sign", ["runs.jsonl", "report.html"])
def test_scan_skips_a_summary_only_beside_runs_or_a_report(tmp_path, sign):
    (tmp_path / "race").mkdir()
    for name in ["summary.csv", f"race/{sign}", "race/summary.csv", "race/table.csv"]:
        (tmp_path / name).touch()
    assert scan(tmp_path) == [tmp_path / "summary.csv"]


def test_scan_keeps_named_files_and_finds_structures_in_folders(tmp_path):
    wanted = ["a.struct", "b.LAD", "deep/c.struct.xz"]
    for name in [*wanted, "manifest.json", "manifest.csv", "runs.csv", "x.tsv", ".git/d.struct"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert scan(["z.txt", tmp_path]) == [Path("z.txt"), *(tmp_path / name for name in wanted)]
    assert scan(tmp_path / "deep") == [tmp_path / wanted[-1]]
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="holds no file"):
        scan(tmp_path / "empty")
