import sys

from matchembeds.harness.cli import start

sys.exit(start())
