"""The preprocessor: pcpp, with our own small headers in place of the system's."""

import io
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pcpp

from matchembeds.errors import InputError

HEADERS = Path(__file__).parent / "include"
INCLUDE_LIMIT = 100
TOKEN_LIMIT = 250_000
"""The most tokens that macros may produce."""

_GNU_SPELLINGS = {
    "__extension__": "",
    "__restrict": "",
    "__restrict__": "",
    "__inline": "inline",
    "__inline__": "inline",
    "__const": "const",
    "__const__": "const",
    "__signed__": "signed",
    "__volatile__": "volatile",
    "__alignof__": "_Alignof",
    "__thread": "_Thread_local",
}


class _Preprocessor(pcpp.Preprocessor):  # type: ignore[misc]
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.program, self.expanded = path, 0
        self.assume_encoding = "utf-8"
        self.auto_pragma_once_enabled = False
        self.add_path(str(HEADERS))
        # Names relative to the program keep the output, and so the digest, the same everywhere.
        folders = HEADERS, path.absolute().parent
        self.rewrite_paths = [(re.escape(f"{folder}/") + "(.*)", r"\1") for folder in folders]

    def on_error(self, file: str, line: int, message: str) -> None:
        raise InputError(message, self.program.parent / (file or self.program.name), line)

    def expand_macros(self, tokens: list[Any], expanding_from: Any = ()) -> Any:
        self.expanded += len(tokens) if expanding_from else 0
        if self.expanded > TOKEN_LIMIT:
            raise InputError(f"macros expand to more than {TOKEN_LIMIT:,} tokens", self.program)
        return super().expand_macros(tokens, list(expanding_from))

    def on_file_open(self, is_system_include: bool, path: str) -> Any:
        if self.include_depth > INCLUDE_LIMIT:
            raise InputError(f"#include nests deeper than {INCLUDE_LIMIT}", self.program)
        return io.StringIO(Path(path).read_text(encoding="utf-8-sig", errors="replace"))

    def on_include_not_found(self, malformed: bool, system: bool, folder: str, name: str) -> Any:
        if system:  # whatever the program uses from it is reported where it is used
            raise pcpp.OutputDirective(pcpp.Action.IgnoreAndRemove)
        directive = self.lastdirective
        self.on_error(directive.source, directive.lineno, f"cannot find the header {name}")

    def on_directive_unknown(self, directive: Any, tokens: Any, *_: Any) -> bool:
        """Drops `#line`, so that messages and traces point into the file that the user has."""
        if not (directive.value in ("line", "pragma", "warning") or directive.value.isdigit()):
            text = "".join(token.value for token in tokens)
            self.on_error(directive.source, directive.lineno, f"#{directive.value} {text}".strip())
        return True

    def pieces(self) -> Iterator[str]:
        """The output. pcpp's own writer loses count of lines, and can glue `-` to a macro's `-`."""
        file, line, macros, last, spaced = None, 0, None, "", True
        for token in iter(self.token, None):
            if token.type in self.t_WS or token.type in self.t_COMMENT:
                spaced |= token.type not in self.t_LINECONT
                continue
            origin = getattr(token, "expanded_from", [])
            if spaced or origin != macros or (token.value[:1] == last and last in "+-&|"):
                if token.source != file or not 0 <= token.lineno - line < 8:
                    file, line = token.source, token.lineno
                    yield f'\n#line {line} "{file}"\n'
                yield "\n" * (token.lineno - line) or " "
                line = token.lineno
            macros, last, spaced = origin, token.value[-1:], False
            yield token.value


def preprocess(text: str, path: Path, defines: Mapping[str, object], data_model: str) -> str:
    preprocessor = _Preprocessor(path)
    macros = {**_GNU_SPELLINGS, "__STDC__": 1, f"__{data_model}__": 1, **defines}
    for name, value in macros.items():
        if not name.isidentifier():
            raise InputError(f"{name!r} is not a macro name")
        preprocessor.define(f"{name} {value}")
    preprocessor.parse(text, str(path.absolute()))
    try:
        return "".join(preprocessor.pieces())
    except RecursionError:
        raise InputError("macros nest too deeply", path) from None
