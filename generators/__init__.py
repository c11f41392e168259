"""Random structures, the phase transition and named suites."""

from matchembeds.generators.calibration import Calibration, calibrate
from matchembeds.generators.difficulty import Difficulty, Effort
from matchembeds.generators.expectation import log_expected
from matchembeds.generators.manifest import Manifest, read_manifest
from matchembeds.generators.model import Aim, Model
from matchembeds.generators.presets import PRESETS, preset
from matchembeds.generators.sampling import sample
from matchembeds.generators.selection import Recipe, draw
from matchembeds.generators.suite import generate

__all__ = [
    "PRESETS",
    "Aim",
    "Calibration",
    "Difficulty",
    "Effort",
    "Manifest",
    "Model",
    "Recipe",
    "calibrate",
    "draw",
    "generate",
    "log_expected",
    "preset",
    "read_manifest",
    "sample",
]
