"""Structure embedding: does one finite relational structure map injectively into another?

Each public name is a lazy import, so importing the package loads no library.
"""

from matchembeds.version import __version__ as __version__
lazy from matchembeds.api import count_embeddings, embed, embeddings, prepare
lazy from matchembeds.encoders.backends.custom import CommandSolver, FunctionSolver
lazy from matchembeds.encoders.export import encode
lazy from matchembeds.errors import InputError
lazy from matchembeds.formats import (
    convert,
    dumps,
    export_pair,
    loads,
    read_instances,
    read_structure,
    read_structures,
    scan,
    write_instances,
    write_structure,
    write_structures,
)
lazy from matchembeds.formats.graphs import from_networkx, to_networkx
lazy from matchembeds.harness.benchmark import bench
lazy from matchembeds.harness.drawing import draw
lazy from matchembeds.harness.experiments import reproduce
lazy from matchembeds.harness.store import load_runs
lazy from matchembeds.index import StructureIndex, UndecidedError
lazy from matchembeds.problem import Instance
lazy from matchembeds.result import Result, Status
lazy from matchembeds.solvers import available_solvers
lazy from matchembeds.structure import Structure
lazy from matchembeds.verifier.api import verify
lazy from matchembeds.verifier.verdict import Verdict

__all__ = [
    "CommandSolver",
    "FunctionSolver",
    "InputError",
    "Instance",
    "Result",
    "Status",
    "Structure",
    "StructureIndex",
    "UndecidedError",
    "Verdict",
    "available_solvers",
    "bench",
    "convert",
    "count_embeddings",
    "draw",
    "dumps",
    "embed",
    "embeddings",
    "encode",
    "export_pair",
    "from_networkx",
    "load_runs",
    "loads",
    "prepare",
    "read_instances",
    "read_structure",
    "read_structures",
    "reproduce",
    "scan",
    "to_networkx",
    "verify",
    "write_instances",
    "write_structure",
    "write_structures",
]
