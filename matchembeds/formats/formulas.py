"""Keeping a spreadsheet from taking a name in a CSV file for a formula.

The usual apostrophe goes before the sign. A name may itself start with one, so only a file that
opens with `#@escaped` loses them when read. A spreadsheet may split a row at any separator, quoted
or not (it sees no quote in `a>"b,=c"`), so a cell may start after each.
"""

import re
from collections.abc import Collection

_NOTICE = b"#@escaped"
_SAVED_NOTICE = re.compile(rb"\s*" + _NOTICE + rb"[ ,;\t]*(?=\n)")  # a spreadsheet pads the row
_BEFORE_SIGN = rb"""([,;\t\n>][ "']*)"""
_SIGNED = re.compile(r'[\0,;\t\n][ "]*+[-+=@]')
_NUMBER = re.compile(r"[-+]?[0-9.]+|")  # or no label at all


def occur(vertices: Collection[str], labels: Collection[str], directed: bool) -> bool:
    """Whether a cell would be a formula. A label ends its row, but the cell `-1>2` is no number."""
    worded = [label for label in labels if not (len(label) == 1 or _NUMBER.fullmatch(label))]
    joined = "\0".join(["", *vertices, *worded])
    if not any(sign in joined for sign in "-+=@") or not _SIGNED.search(joined):
        return False
    return directed or not all(map(_NUMBER.fullmatch, [*vertices, *labels]))


def escape(text: bytes) -> bytes:
    return _NOTICE + re.sub(_BEFORE_SIGN + rb"(?=[-+=@])", rb"\1'", b"\n" + text)


def unescape(text: bytes) -> bytes:
    if notice := _SAVED_NOTICE.match(text):
        text = text.replace(notice[0].lstrip(), b"", 1)
        return re.sub(_BEFORE_SIGN + rb"'(?=[-+=@])", rb"\1", text)
    return text
