"""Users' names, made to stay plain text wherever they are written."""

import re

WRONG = "wrong answer: "
"""How the `reason` of an error starts if the answer failed its check."""

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*-`'"}  # no options, no ligatures
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
_FORMULA = r"'*\s*[=+\-@]"  # apostrophes in front count, so that adding one can be undone


def printable(name: object) -> str:
    """On one line, and with nothing that a terminal would obey or XML would refuse."""
    text = str(name)
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def latex(name: object) -> str:
    return printable(name).translate(_LATEX)


def markdown(name: object) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", printable(name))


def spreadsheet(name: object) -> str:
    """A leading apostrophe keeps a spreadsheet from taking the cell for a formula."""
    text = printable(name)
    return f"'{text}" if re.match(_FORMULA, text) else text


def from_spreadsheet(cell: str) -> str:
    """The name that `spreadsheet` wrote as this cell."""
    return cell[1:] if cell.startswith("'") and re.match(_FORMULA, cell) else cell


def split_names(names: str) -> list[str]:
    return [name.strip() for name in names.split(",") if name.strip()]


def file_name(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", name).strip("-.")[-60:] or "unnamed"


def natural_order(name: str) -> list[tuple[str, float]]:
    """A sort key that puts 2 before 10."""
    pieces = re.findall(r"(\D*)(\d+(?:\.\d+)?|$)", name)
    return [(words, float(digits or 0)) for words, digits in pieces]
