"""Text on disk: compressed by extension, bounded in size, and written whole or not at all."""

import codecs
import gzip
import lzma
import os
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from matchembeds.atomic_files import replace_file
from matchembeds.errors import InputError

type PathLike = str | os.PathLike[str]

MAX_BYTES = 1 << 30
COMPRESSIONS = (".gz", ".xz")
_CHUNK = 1 << 20


def read_text(path: PathLike) -> str:
    return read_utf8(path).decode()


def read_utf8(path: PathLike) -> bytes:
    """The text of a file, `normalised`."""
    try:
        return normalised(_read_bytes(Path(path)), path)
    except (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"cannot be decompressed: {error}", path) from None
    except OSError as error:
        raise InputError(error.strerror or str(error), path) from None


def _read_bytes(path: Path) -> bytes:
    suffix = path.suffix.lower()
    opener = gzip.open if suffix == ".gz" else lzma.open if suffix == ".xz" else open
    chunks: list[bytes] = []
    size, stored = 0, path.stat().st_size
    with opener(path, "rb") as stream:
        # A plain file comes in one chunk, which is then not copied.
        while max(size, stored) <= MAX_BYTES:
            if not (chunk := stream.read(max(stored, _CHUNK))):
                return b"".join(chunks)
            chunks.append(chunk)
            size += len(chunk)
    raise InputError(f"a file holds at most {MAX_BYTES:,} bytes of text", path)


def normalised(text: bytes, path: PathLike | None = None) -> bytes:
    """Valid UTF-8 without a byte order mark or zero byte, in which every line ends in `\\n`."""
    text = text.removeprefix(codecs.BOM_UTF8)
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    wrong = text.find(b"\0")
    try:
        if not text.isascii():
            text.decode()
    except UnicodeDecodeError as error:
        wrong = error.start
    if wrong >= 0:
        line = text.count(b"\n", 0, wrong) + 1
        raise InputError("this is not UTF-8 text; save the file as UTF-8", path, line)
    return text if text.endswith(b"\n") else text + b"\n"


def check_folder(folder: PathLike) -> None:
    """Refuse a folder that could not take results, before the work that makes them."""
    nearest = next(each for each in (Path(folder), *Path(folder).parents) if each.exists())
    if not nearest.is_dir():
        raise InputError(f"cannot be written: {nearest} is a file, not a folder", folder)
    if not os.access(nearest, os.W_OK):
        raise InputError(f"cannot be written: {nearest.resolve()} is read-only", folder)


def write_text(path: PathLike, text: str) -> None:
    write_blocks(path, [text.encode()])


def write_blocks(path: PathLike, blocks: Iterable[bytes]) -> None:
    """Compress as the extension says. The same content always gives the same bytes."""
    suffix = Path(path).suffix.lower()
    write_atomically(path, _compressed(blocks, suffix) if suffix in COMPRESSIONS else blocks)


def _compressed(blocks: Iterable[bytes], suffix: str) -> Iterator[bytes]:
    # These settings give a gzip header without a date, and ten times the default speed of xz.
    packer = zlib.compressobj(5, wbits=31) if suffix == ".gz" else lzma.LZMACompressor(preset=1)
    yield from map(packer.compress, blocks)
    yield packer.flush()


def write_atomically(path: PathLike, content: bytes | Iterable[bytes]) -> None:
    """Leave the old file or the whole new one, even if the power fails. Makes its folder."""
    blocks = [content] if isinstance(content, bytes) else content
    if Path(path).exists() and not Path(path).is_file():  # a pipe or device must not be replaced
        Path(path).write_bytes(b"".join(blocks))
        return
    try:
        replace_file(Path(path).resolve(), blocks)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", path) from None
