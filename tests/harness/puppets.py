"""Solvers that do as the instance says, and a small suite to race them on.

A nullary fact in the target is a stage direction, such as `crash`. Each call is logged in the
folder that the environment variable STAGE names.
"""

import errno
import itertools
import os
import time
from pathlib import Path

from matchembeds import Result, Status, Structure, write_instances
from tests.processes import family


class Puppet:
    interruptible = handles_induced = False

    def __init__(self, name):
        self.name = name

    def version(self):
        return "1"

    def load(self):
        pass

    def solve(self, source, target, options):
        stage = Path(os.environ["STAGE"])
        with (stage / "calls").open("a") as log:
            log.write(f"{self.name} {len(target)} {options.seed}\n")
        directions = {name for name, arity in target.vocabulary if not arity}
        perform(directions, stage)
        if "slow" in directions and options.timeout < 100:
            return Result(Status.TIMEOUT)
        if self.name == "liar" and any(a == b for _, (a, b) in edges(source)):  # loops beat it
            return Result(Status.UNSAT)
        if self.name == "forger" and len(source) <= len(target):
            return Result(Status.SAT, range(len(source)))
        for images in itertools.permutations(range(len(target)), len(source)):
            to = dict(zip(source.elements, (target.elements[i] for i in images), strict=True))
            if {(name, (to[a], to[b])) for name, (a, b) in edges(source)} <= edges(target):
                return Result(Status.SAT, images, statistics={"nodes": len(target)})
        return Result(Status.UNSAT, statistics={"nodes": len(target)})


def edges(structure):
    return {(name, row) for name, row in structure.facts() if len(row) == 2}


def perform(directions, stage):
    if "crash" in directions:
        os.abort()
    if "raise" in directions:
        raise ValueError("=the cause")
    if "hog" in directions:
        len(b"x" * (60 << 20))
    if "write" in directions and (stage / "full").exists():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    if "hang" in directions and (stage / "hang").exists():
        (stage / "hang").unlink()
        family(stage / "family")
        time.sleep(120)


HONEST, LIAR, FORGER = Puppet("honest"), Puppet("liar"), Puppet("forger")


def instance(size, *directions):
    """An edge into a target of `size` elements, which has an edge if `size` is even."""
    facts = {"e": [(1, 0)] * (size % 2 == 0)} | {name: [()] for name in directions}
    return Structure({"e": [(0, 1)]}), Structure(facts, range(size))


def write_suite(folder, *directions):
    """A file for each direction; the target in file k has k + 2 elements."""
    folder.mkdir(parents=True, exist_ok=True)
    for number, direction in enumerate(directions):
        write_instances(folder / f"{number}.struct", [instance(number + 2, *direction.split())])
    return folder


def take_calls():
    """The solver, target size and seed of each call since the last look."""
    log = Path(os.environ["STAGE"], "calls")
    words = [line.split() for line in log.read_text().splitlines()] if log.exists() else []
    log.unlink(missing_ok=True)
    return [(name, int(size), int(seed)) for name, size, seed in words]
