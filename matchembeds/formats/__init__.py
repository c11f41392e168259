"""Structures in files: `.struct` and the common graph formats, plain or compressed."""

from matchembeds.formats.documents import (
    convert,
    dumps,
    export_pair,
    loads,
    read_instances,
    read_structure,
    read_structures,
    write_instances,
    write_structure,
    write_structures,
)
from matchembeds.formats.table import FORMATS, scan

__all__ = [
    "FORMATS",
    "convert",
    "dumps",
    "export_pair",
    "loads",
    "read_instances",
    "read_structure",
    "read_structures",
    "scan",
    "write_instances",
    "write_structure",
    "write_structures",
]
