"""The experiments that `reproduce` runs. Each module here declares some; `catalogue` finds them."""

from matchembeds.harness.cases import Case
from matchembeds.harness.experiments.declaration import Experiment, Scale, Setting, catalogue
from matchembeds.harness.experiments.running import Reproduction, reproduce

__all__ = ["Case", "Experiment", "Reproduction", "Scale", "Setting", "catalogue", "reproduce"]
