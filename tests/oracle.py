"""Brute force, and the random structures that property tests compare it on."""

import itertools
from pathlib import Path

import pytest
from hypothesis import strategies as st

from matchembeds import Structure

SHARED = Path(__file__).parents[2] / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the public data is absent")

ARITIES = {"done": 0, "p": 1, "q": 1, "e": 2, "f": 2, "t": 3, "w": 4}


def brute_force(source, target, induced=False):
    """Every embedding, by trying every injective map."""
    needed, offered = set(source.facts()), set(target.facts())
    for images in itertools.permutations(target.elements, len(source)):
        mapping = dict(zip(source.elements, images, strict=True))
        mapped = {(name, tuple(mapping[a] for a in row)) for name, row in needed}
        if mapped <= offered and not (
            induced and any(set(row) <= set(images) for _, row in offered - mapped)
        ):
            yield mapping


def random_structure(random, size, densities):
    facts = {
        name: [
            row
            for row in itertools.product(range(size), repeat=ARITIES[name])
            if random.random() < density
        ]
        for name, density in densities.items()
    }
    return Structure(facts, universe=range(size))


def random_instance(random, largest=6):
    """Arities 0 to 4, with loops, repeated arguments, isolated elements and empty structures."""
    names = random.sample(sorted(ARITIES), random.randint(0, 4))
    size = random.randint(0, largest)
    source_size = random.randint(size // 2, size + (random.random() < 0.05))
    sparse = {
        name: random.random() * min(0.7, 4 / max(1, source_size ** ARITIES[name])) for name in names
    }
    source = random_structure(random, source_size, sparse)
    target = random_structure(random, size, {name: random.random() ** 0.6 for name in names})
    if random.random() < 0.25:  # a piece of the target embeds, and does so induced
        source = target.restrict(random.sample(range(size), min(size, source_size)))
    return source, target


def instances(largest=6):
    return st.randoms(use_true_random=True).map(lambda random: random_instance(random, largest))
