"""C's integer types, literals and implicit conversions."""

import codecs
import re
from collections.abc import Sequence

from matchembeds.verifier.c.parse import Node, SourceError, unsupported
from matchembeds.verifier.expressions import (
    BOOL,
    INT,
    Cast,
    Constant,
    Expression,
    IntType,
    binary,
    cast,
)

CHAR = IntType(8, True)
INTEGER_WORDS = {"_Bool", "char", "short", "int", "long", "signed", "unsigned"}


def integer_type(words: Sequence[str], long_bits: int) -> IntType:
    if "_Bool" in words:
        return BOOL
    widest = (32, long_bits, 64)[min(2, words.count("long"))]
    bits = 8 if "char" in words else 16 if "short" in words else widest
    return IntType(bits, "unsigned" not in words)


def literal(node: Node, long_bits: int) -> Constant:
    text: str = node.value
    if text.endswith('"'):
        raise unsupported("a string", node)
    if text.endswith("'"):
        return _character(text, node)
    if "int" not in node.type:
        raise unsupported("floating point", node)
    digits = text.lower().rstrip("ul")
    suffix = text.lower()[len(digits) :]
    value = int(digits, 8 if digits[0] == "0" and digits.isdigit() else 0)
    signs = [False] if "u" in suffix else [True, False] if digits[0] == "0" else [True]
    widths = (32, long_bits, 64)[suffix.count("l") :]
    for type in (*(IntType(bits, sign) for bits in widths for sign in signs), IntType(64, False)):
        if value <= type.maximum:
            return Constant(value, type)
    raise SourceError(f"the constant {text} is too large", node)


def _character(text: str, node: Node) -> Constant:
    if digits := re.fullmatch(r"'\\x([0-9a-fA-F]+)'", text):
        code = int(digits[1], 16)
    elif re.fullmatch(r"'([ -~\t]|\\[0-7]{1,3}|\\[abfnrtv'\"?\\])'", text):
        code = ord(codecs.decode(text[1:-1].replace(r"\?", "?"), "unicode_escape"))
    else:
        raise unsupported(f"the character {text}", node)
    return Constant(CHAR.wrap(code), INT)


def truth(value: Expression) -> Expression:
    """The value as a condition."""
    if isinstance(value, Cast) and value.type.bits >= value.operand.type.bits:
        return truth(value.operand)
    return value if value.type == BOOL else binary("!=", value, Constant(0, value.type))


def convert(value: Expression, type: IntType) -> Expression:
    return truth(value) if type == BOOL else cast(value, type)


def promote(value: Expression) -> Expression:
    return cast(value, INT) if value.type.bits < INT.bits else value


def balance(left: Expression, right: Expression) -> tuple[Expression, Expression]:
    """The usual arithmetic conversions."""
    common = max(INT, left.type, right.type, key=lambda type: (type.bits, not type.signed))
    return cast(left, common), cast(right, common)


def operate(symbol: str, left: Expression, right: Expression) -> Expression:
    if symbol in ("<<", ">>"):
        return binary(symbol, promote(left), promote(right))
    return binary(symbol, *balance(left, right))
