"""Reading a CSV file of timings, as people and spreadsheets save one."""

import contextlib
import csv
import io
import itertools
import unicodedata
from pathlib import Path

import pandas as pd

from matchembeds.errors import InputError
from matchembeds.formats.files import read_text
from matchembeds.harness.reports.columns import (
    column_names,
    refuse,
    require,
    row_for_each_run,
    tidy,
)
from matchembeds.harness.reports.text import from_spreadsheet

SEPARATORS = ",;\t|"
TITLE_LINES = 30
_NAMES = ["suite", "instance", "solver", "status"]
_BLANKS = ["-", "--", "na", "n/a", "#n/a", "nan", "null", "none"]
_TOTALS = ["total", "totals", "sum", "mean", "average", "median", "solved", "par2", "par-2"]
_NUMBER = r"(?:\d*|[1-9]\d{{0,2}}(?:[{group}\s]\d{{3}})+)(?:[{mark}]\d+)?(?:[eE][-+]?\d+)?"
_POINT_NUMBER = _NUMBER.format(group=",", mark=".")
_COMMA_NUMBER = _NUMBER.format(group=".", mark=",")


def read_timings(path: Path) -> pd.DataFrame:
    """The runs in a CSV file, in any of the layouts that `tidy` takes."""
    try:
        cells = _cells(unicodedata.normalize("NFC", read_text(path)), path)
    except csv.Error as error:
        raise InputError(f"not a CSV file: {error}", path) from None
    cells = row_for_each_run(_without_totals(cells), path)
    decimal_comma = _has_decimal_commas(cells, path)
    for name in cells.columns.difference(_NAMES):
        numbers = _numbers(cells[name], decimal_comma)
        words = cells[name].where(numbers.isna())
        words = words.mask(words.str.lower().isin(_BLANKS))
        if words.isna().all():
            cells[name] = numbers
        elif name in ("seconds", "timeout"):  # the words stay, for tidy to judge
            cells[name] = numbers.astype(object).where(numbers.notna(), words)
    return tidy(cells, path)


def _cells(content: str, path: Path) -> pd.DataFrame:
    """The text of the table's cells, under our column names, indexed by line number."""
    skipped, separator = _find_header(content, path)
    lines = itertools.islice(io.StringIO(content), skipped, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    header = [from_spreadsheet(name.strip()) for name in next(reader)]
    rows = {}
    for row in reader:
        row = [from_spreadsheet(cell.strip()) for cell in row]
        if not any(row) or row == header or (row[0].startswith(("#", "```")) and not any(row[1:])):
            continue
        if any(row[len(header) :]):
            cause = f"more cells than the header has; put quotes around a cell with {separator!r}"
            raise InputError(cause, path, skipped + reader.line_num)
        rows[skipped + reader.line_num] = row[: len(header)] + [""] * (len(header) - len(row))
    cells = pd.DataFrame(list(rows.values()), list(rows), header, dtype="str")
    cells = cells.loc[:, cells.columns != ""].rename(columns=column_names(header))
    if cells.columns.has_duplicates:
        twice = cells.columns[cells.columns.duplicated()][0]
        raise InputError(f"two columns are named {twice!r}", path, skipped + 1)
    return cells.mask(cells == "")


def _find_header(content: str, path: Path) -> tuple[int, str]:
    """The lines above the header, and its separator: whichever shows the most names we know."""
    best, found = 0, None
    for skipped, line in enumerate(itertools.islice(io.StringIO(content), TITLE_LINES)):
        for separator in SEPARATORS:
            header = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            known = column_names(header).values()
            if "instance" in known and len(known) > best and sum(map(bool, header)) > 1:
                best, found = len(known), (skipped, separator)
    if found is None:
        raise InputError("found no header such as instance,solver,status,seconds", path)
    return found


def _without_totals(cells: pd.DataFrame) -> pd.DataFrame:
    """Drop the closing rows that sum up the others."""
    closing = cells.tail(len(_TOTALS))
    totals = closing["instance"].str.lower().isin(_TOTALS)
    if "solver" in closing:
        totals &= closing["solver"].isna()
    return cells.drop(closing.index[totals[::-1].cummin()[::-1]])


def _has_decimal_commas(cells: pd.DataFrame, path: Path) -> bool:
    """Decided once for the file, by a time that can be read in only one way."""
    require(cells, "seconds", path=path)
    times = pd.concat([cells[name] for name in ("seconds", "timeout") if name in cells])
    if not times.str.contains(",", regex=False).any():
        return False
    times = times.str.removesuffix("s").str.rstrip()
    points, commas = times.str.fullmatch(_POINT_NUMBER), times.str.fullmatch(_COMMA_NUMBER)
    if (commas & ~points).any():
        refuse(points & ~commas, times, "{!r} has a decimal point, but others have commas", path)
        return True
    if not (points & ~commas).any():
        cause = "the comma in {!r} may mark decimals or thousands; write times as 1234.5"
        refuse(commas & times.str.contains(","), times, cause, path)
    return False


def _numbers(cells: pd.Series, decimal_comma: bool) -> pd.Series:
    """The cells as numbers, with gaps where they are not. An `s` for seconds may follow."""
    if not decimal_comma:
        with contextlib.suppress(ValueError):  # the usual case, and much the fastest
            return cells.astype(float)
    pattern, group = (_COMMA_NUMBER, r"[.\s]") if decimal_comma else (_POINT_NUMBER, r"[,\s]")
    text = cells.str.removesuffix("s").str.rstrip()
    plain = text.str.replace(group, "", regex=True).str.replace(",", ".")
    return pd.to_numeric(plain.where(text.str.fullmatch(f"-?{pattern}"), text), errors="coerce")
