"""Reading and writing structures, in whichever format."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

import numpy as np

from matchembeds.errors import InputError
from matchembeds.formats.files import PathLike, normalised, read_utf8, write_blocks
from matchembeds.formats.table import find_format
from matchembeds.problem import Instance, align
from matchembeds.structure import Structure


@contextlib.contextmanager
def blame(path: PathLike) -> Iterator[None]:
    """Name the file in errors that name none."""
    try:
        yield
    except InputError as error:
        raise InputError(error.cause, error.path or path, error.line) from None


def loads(text: str, format: str = "struct") -> list[Structure]:
    """Every structure in a text."""
    return find_format(format).parse(normalised(text.encode(errors="surrogatepass")))


def dumps(structures: Structure | Iterable[Structure], format: str = "struct") -> str:
    """The text of one structure, or of several, such as an `Instance`."""
    listed = [structures] if isinstance(structures, Structure) else list(structures)
    return b"".join(find_format(format).render(listed)).decode()


def read_structures(path: PathLike, format: str | None = None) -> list[Structure]:
    """Every structure in a file. The extension tells the format unless `format` does."""
    text = read_utf8(path)
    entry = find_format(format, path)
    with blame(path):
        return entry.parse(text)


def read_structure(path: PathLike, format: str | None = None) -> Structure:
    """The only structure in a file."""
    structures = read_structures(path, format)
    if len(structures) != 1:
        raise InputError(f"expected one structure, found {len(structures)}", path)
    return structures[0]


def read_instances(path: PathLike, format: str | None = None) -> list[Instance]:
    """The pairs in a file, each a source and then its target."""
    structures = read_structures(path, format)
    if not structures or len(structures) % 2:
        hint = "; name its target with --target" if len(structures) == 1 else ""
        count = f"{len(structures)} structure{'s' * (len(structures) != 1)}"
        raise InputError(f"expected pairs of source and target, found {count}{hint}", path)
    instances = list(map(Instance, structures[::2], structures[1::2], strict=True))
    with blame(path):
        for source, target in instances:
            align(source.vocabulary, target.vocabulary)
    return instances


def write_structures(
    path: PathLike, structures: Iterable[Structure], format: str | None = None
) -> None:
    """Write a file whole or not at all, compressed if it ends in `.gz` or `.xz`."""
    entry = find_format(format, path)
    with blame(path):
        write_blocks(path, entry.render(list(structures)))


def write_structure(path: PathLike, structure: Structure, format: str | None = None) -> None:
    """Write one structure."""
    write_structures(path, [structure], format)


def write_instances(
    path: PathLike, instances: Iterable[tuple[Structure, Structure]], format: str | None = None
) -> None:
    """Write pairs of source and target."""
    write_structures(path, itertools.chain.from_iterable(instances), format)


def export_pair(path: PathLike, source: Structure, target: Structure) -> None:
    """Write a pair for Murphy and Kincaid's tools, which know only elements that occur in a fact.

    Both sides get a fresh predicate that holds of every element, which changes no answer.
    """
    taken = source.relations.keys() | target.relations.keys()
    fresh = next(name for count in itertools.count(1) if (name := "u" * count) not in taken)
    pair = [
        side.with_relations({fresh: np.arange(len(side)).reshape(-1, 1)})
        for side in (source, target)
    ]
    write_structures(path, pair, "struct")


def convert(
    path: PathLike,
    out: PathLike,
    *,
    format: str | None = None,
    to: str | None = None,
    only: Literal["source", "target"] | None = None,
    target: PathLike | None = None,
    target_format: str | None = None,
) -> None:
    """Rewrite a file in another format.

    `only` keeps one side of each pair; `target` names a file whose structure completes a pair.
    """
    find_format(to, out)
    if only not in (None, *Instance._fields) or (only and target):
        raise InputError("only is 'source' or 'target', and does not go with a target file")
    if Path(out).resolve() in {Path(path).resolve(), Path(target or path).resolve()}:
        raise InputError("this is the input too; write to another file", out)
    if only is not None:
        structures = [getattr(instance, only) for instance in read_instances(path, format)]
    elif target is not None:
        structures = [read_structure(path, format), read_structure(target, target_format or format)]
        with blame(path):
            align(structures[0].vocabulary, structures[1].vocabulary)
    else:
        structures = read_structures(path, format)
    if not structures:
        raise InputError("holds no structure to convert", path)
    write_structures(out, structures, to)
