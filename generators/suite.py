"""Writing a suite to a folder, or carrying on with one that is there."""

import contextlib
import hashlib
import json
import math
import os
import sys
import time
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from matchembeds.errors import InputError
from matchembeds.formats import dumps
from matchembeds.formats.files import check_folder, write_atomically
from matchembeds.generators.calibration import aimed
from matchembeds.generators.difficulty import PUBLISHED, TUNED, Difficulty
from matchembeds.generators.expectation import log_expected
from matchembeds.generators.manifest import (
    GENERATOR_VERSION,
    MANIFEST,
    Entry,
    Manifest,
    read_manifest,
)
from matchembeds.generators.model import Aim
from matchembeds.generators.parallel import Workers
from matchembeds.generators.presets import preset
from matchembeds.generators.selection import MAX_DRAWS, Recipe, draw
from matchembeds.solvers import get_solver

MAX_COUNT = 1_000_000


def generate(
    suite: str | Recipe,
    out: str | os.PathLike[str],
    *,
    count: int = 100,
    seed: int | None = None,
    difficulty: Difficulty | None = None,
    max_draws: int = MAX_DRAWS,
    answer_nodes: int | None = None,
    force: bool = False,
    jobs: int = 1,
    progress: bool = False,
) -> Manifest:
    """Write instances 0 to `count` - 1, one pair to a `.struct` file, and their manifest.

    `seed` and `difficulty` replace the suite's own. A model without an aim is calibrated first.
    The same suite in `out` is carried on; another is refused, unless `force` lets it be replaced.
    """
    if not 1 <= count <= MAX_COUNT:
        raise InputError(f"the count must be from 1 to {MAX_COUNT:,}, not {count:,}")
    check_folder(out)
    workers = Workers(jobs, progress)
    recipe = preset(suite) if isinstance(suite, str) else suite
    recipe = replace(
        recipe,
        seed=recipe.seed if seed is None else seed,
        difficulty=difficulty or recipe.difficulty,
    )
    versions = {
        each.solver: get_solver(each.solver).version() for each in recipe.difficulty.efforts
    }
    manifest = Manifest(Path(out), json.loads(json.dumps(asdict(recipe))), versions, [])
    if recipe.model.needs_aim:
        manifest.recipe["calibrated"] = True
    obsolete = _obsolete_files(manifest.folder) if force else []
    if not force:
        _carry_on(manifest)
    if recipe.model.needs_aim:
        recipe = _with_aim(recipe, manifest, workers)
    missing = sorted(set(range(count)) - {entry.index for entry in manifest.instances})
    if progress and manifest.instances:
        print(f"keeping the {len(manifest.instances)} instances in {out}", file=sys.stderr)

    make = partial(_make, recipe, max_draws, answer_nodes)
    filtering = [PUBLISHED] if recipe.difficulty.nontrivial else []
    made = workers.run(make, missing, "generating", TUNED, *filtering, *versions)
    with contextlib.closing(made), _Writer(manifest, obsolete, force) as writer:
        for _, (entry, content) in made:
            writer.add(entry, content)
    return manifest


def _with_aim(recipe: Recipe, manifest: Manifest, workers: Workers) -> Recipe:
    """A suite that is carried on keeps its threshold. A new one has it located and recorded."""
    if stored := manifest.recipe["model"]["aim"]:
        return replace(recipe, model=replace(recipe.model, aim=Aim(**stored)))
    model = aimed(recipe.model, recipe.difficulty.nontrivial, workers)
    manifest.recipe["model"]["aim"] = asdict(model)["aim"]
    return replace(recipe, model=model)


def _make(
    recipe: Recipe, max_draws: int, answer_nodes: int | None, index: int
) -> tuple[Entry, bytes]:
    drawn = draw(recipe, index, max_draws=max_draws, answer_nodes=answer_nodes)
    content = dumps(drawn.instance).encode()
    expected = log_expected(recipe.model, drawn.densities)
    entry = Entry(
        index=index,
        file=f"{recipe.name}-{index:04}.struct",
        sha256=hashlib.sha256(content).hexdigest(),
        densities=dict(sorted(drawn.densities.items())),
        log_expected=round(expected, 4) if math.isfinite(expected) else None,
        draws=drawn.draws,
        answer=drawn.answer,
    )
    return entry, content


def _obsolete_files(folder: Path) -> list[Path]:
    """The files of the suite that is to be replaced."""
    with contextlib.suppress(InputError):  # a damaged manifest is replaced like any other
        if earlier := read_manifest(folder):
            return earlier.paths
    return []


def _carry_on(manifest: Manifest) -> None:
    """Take over the instances of the same suite in the folder."""
    earlier = read_manifest(manifest.folder)
    if earlier is None:
        if (manifest.folder / MANIFEST).exists():
            raise _refusal("another program wrote this file", manifest.folder / MANIFEST)
        return
    if manifest.recipe.get("calibrated") and earlier.recipe.get("calibrated"):
        with contextlib.suppress(KeyError, TypeError):  # a damaged model is another model
            manifest.recipe["model"]["aim"] = asdict(Aim(**earlier.recipe["model"]["aim"]))
    if difference := _difference(earlier, manifest):
        raise _refusal(f"a suite with another {difference} is here", manifest.folder)
    for path, entry in zip(earlier.paths, earlier.instances, strict=True):
        if path.exists():
            if not entry.describes(path.read_bytes()):
                raise _refusal("this file has changed since it was generated", path)
            manifest.instances.append(entry)


def _difference(earlier: Manifest, wanted: Manifest) -> str | None:
    if earlier.generator_version != GENERATOR_VERSION:
        return "generator version"
    fields = (name for name, value in wanted.recipe.items() if earlier.recipe.get(name) != value)
    return next(fields, "solver version" if earlier.solvers != wanted.solvers else None)


def _refusal(cause: str, path: Path) -> InputError:
    return InputError(f"{cause}; choose another --out, or pass --force to replace it", path)


class _Writer:
    """Touches the folder only once there is an instance, and keeps the manifest current."""

    def __init__(self, manifest: Manifest, obsolete: list[Path], force: bool) -> None:
        self.manifest, self.obsolete, self.force = manifest, obsolete, force
        self.unsaved, self.next_save = False, 0.0

    def add(self, entry: Entry, content: bytes) -> None:
        path = self.manifest.folder / entry.file
        if not self.force and path.exists() and path.read_bytes() != content:
            raise _refusal("another file of this name is here", path)
        while self.obsolete:
            self.obsolete.pop().unlink(missing_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
        self.manifest.instances.append(entry)
        self.unsaved = True
        if (started := time.monotonic()) >= self.next_save:
            self._save()
            self.next_save = started + 1 + 20 * (time.monotonic() - started)

    def _save(self) -> None:
        self.manifest.save()
        self.unsaved = False

    def __enter__(self) -> _Writer:
        return self

    def __exit__(self, *_: object) -> None:
        if self.unsaved:
            self._save()
