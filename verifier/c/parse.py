"""pycparser, after the GNU extensions that it does not know have been rewritten."""

import re
from pathlib import Path
from typing import Any

from pycparser import c_ast, c_parser

from matchembeds.errors import InputError
from matchembeds.verifier.verdict import UnsupportedError

Node = Any
"""A node of pycparser's syntax tree."""

_BUILT_IN = (
    "typedef struct opaque __builtin_va_list;"
    "typedef double _Float32, _Float32x, _Float64, _Float64x, _Float128, __float128;"
    "int abs(int n) { return n < 0 ? -n : n; }"
    "long labs(long n) { return n < 0 ? -n : n; }"
    "long long llabs(long long n) { return n < 0 ? -n : n; }\n"
)
_STRING = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_EXTENSION = re.compile(rf"{_STRING}|\b(__attribute(?:__)?|(?:__)?asm(?:__)?)(?:\s+volatile)?\s*\(")
_BRACKET = re.compile(rf"{_STRING}|[()]")
_MEANINGFUL = re.compile(r"[(,]\s*_*(mode|cleanup|(?:con|de)structor|vector_size|alias)_*\s*[(,)]")
_SIZED_TYPEDEF = re.compile(
    r"\bint (\w+) __attribute__ ?\(\( ?__mode__ ?\( ?__(QI|HI|SI|DI|word)__ ?\) ?\)\)"
)
_BEYOND_THE_PARSER = re.compile(
    r"\b(?:_*typeof_*|_Generic|__auto_type|__label__|__builtin_\w+|va_arg|goto ?\*)(?!\w)"
    r"|\? ?:|\.\.\.(?! ?\))"
)
_NO_RETURN = re.compile(
    r"(?:^|(?<=[;}]))(?:[^;{}(\"]|\"[^\"\n]*\"|\((?! ?\*))*?__attribute__ ?\(\([\w, ]*noreturn"
)
"""A declaration, but not of a function pointer, as far as that attribute."""
_MODES = {"QI": "char", "HI": "short", "SI": "int", "DI": "long long", "word": "long"}


class SourceError(Exception):
    """Invalid C, at the node that is its second argument."""


def unsupported(construct: str, node: Node) -> UnsupportedError:
    line = f"line {node.coord.line}: " if node.coord else ""
    return UnsupportedError(f"{line}{construct} is not supported")


def without_casts(node: Node) -> Node:
    return without_casts(node.expr) if isinstance(node, c_ast.Cast) else node


def parse(text: str, path: str) -> Node:
    parser = c_parser.CParser()
    try:
        return parser.parse(_BUILT_IN + _without_extensions(text), Path(path).name)
    except c_parser.ParseError as error:
        place = re.fullmatch(r"(.*?):(\d+)(?::\d+)?: (.*)", str(error), re.DOTALL)
        if place:
            file, line, cause = place[1], int(place[2]), place[3]
        else:  # some errors carry no line, but the lexer knows how far it got
            file, line = parser.clex.filename, _line_at(text, len(text.rstrip()))
            line = min(line, getattr(parser.clex, "_lineno", line))
            cause = str(error).partition(": ")[2]
        for found in _BEYOND_THE_PARSER.finditer(text):
            if _line_at(text, found.start()) == line:
                raise UnsupportedError(f"line {line}: `{found[0]}` is not supported") from None
        cause = cause.replace("before:", "before").replace("At end", "at end")
        raise InputError(f"syntax error: {cause}", Path(path).parent / file, line) from None


def _without_extensions(text: str) -> str:
    """Drop attributes and assembler names, and turn assembler statements into calls of `asm`."""
    text = _SIZED_TYPEDEF.sub(lambda found: f"{_MODES[found[2]]} {found[1]}", text)
    text = _NO_RETURN.sub(r" _Noreturn \g<0>", text)
    pieces, position = list[str](), 0
    for found in _EXTENSION.finditer(text):
        if found[1] is None or found.start() < position:
            continue
        end = _closing_bracket(text, found.end())
        inside = text[found.end() : end]
        is_attribute = "attribute" in found[1]
        if is_attribute and (meaning := _MEANINGFUL.search(inside)):
            line = _line_at(text, found.start())
            raise UnsupportedError(f"line {line}: the attribute {meaning[1]} is not supported")
        replacement = " " if is_attribute or inside.startswith('"" "') else "asm()"
        pieces += text[position : found.start()], replacement, "\n" * inside.count("\n")
        position = end
    return "".join(pieces) + text[position:]


def _closing_bracket(text: str, start: int) -> int:
    depth = 1
    for found in _BRACKET.finditer(text, start):
        depth += {"(": 1, ")": -1}.get(found[0], 0)
        if depth == 0:
            return found.end()
    return len(text)


def _line_at(text: str, position: int) -> int:
    marker = max(0, text.rfind("#line ", 0, position))
    first = re.match(r"#line (\d+)", text[marker : marker + 20])
    return text.count("\n", marker, position) + (int(first[1]) - 1 if first else 1)
