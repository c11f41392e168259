"""Atomic replacement of a file."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path


def replace_file(path: Path, blocks: Iterable[bytes]) -> None:
    """Leave the old file or the whole new one, even after a crash. Creates the directory."""
    temporary = path.with_name(f".{secrets.token_hex(8)}.draft")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with temporary.open("wb") as file:
            with contextlib.suppress(OSError):  # a private file stays private
                shutil.copymode(path, temporary)
            file.writelines(blocks)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
