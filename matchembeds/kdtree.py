"""A k-d tree for one kind of range query: the points that are nowhere above a given one.

Points are sparse vectors of counts, and new coordinates may appear at any time. Each is written in
unary, one bit for each "coordinate >= level", so comparing two points is one integer operation
and the lower corner of a set of points is their intersection.
"""

import math
from collections.abc import Hashable, Iterable, Iterator

import numpy as np

type Vector = Iterable[tuple[Hashable, int]]
type Entry = tuple[int, int]  # a point and its key

BUCKET = 24  # points in a leaf
SAMPLE = 64  # points that a split is chosen from
EXACT_LEVELS = 256  # larger counts are rounded down to a geometric scale
MAX_BITS = 8192  # further levels share bits, which can only add candidates


class _Node:
    __slots__ = ("capacity", "corner", "entries", "high", "low", "size", "split")
    low: _Node
    high: _Node

    def __init__(self, entries: list[Entry]) -> None:
        self.build(entries)

    def build(self, entries: list[Entry]) -> None:
        self.size = len(entries)
        self.capacity = max(BUCKET, 2 * self.size)  # rebuilding here keeps the tree balanced
        self.split = _median_split(entries) if self.size > BUCKET else 0
        self.entries = [] if self.split else entries
        self.corner = -1
        if self.split:
            self.low = _Node([entry for entry in entries if not entry[0] & self.split])
            self.high = _Node([entry for entry in entries if entry[0] & self.split])
            self.corner = self.low.corner & self.high.corner
        for point, _ in self.entries:
            self.corner &= point

    def below(self, point: int) -> Iterator[Entry]:
        outside, pending = ~point, [self]
        while pending:
            node = pending.pop()
            if node.corner & outside:
                continue
            if node.split:
                pending += (node.low, node.high)
            else:
                yield from [entry for entry in node.entries if not entry[0] & outside]


def _median_split(entries: list[Entry]) -> int:
    """The bit that best halves a sample of the points, or 0 when none is worth a level."""
    sample = [point for point, _ in entries[:: 1 + len(entries) // SAMPLE]]
    width = max(sample).bit_length() // 8 + 1
    rows = np.frombuffer(b"".join(point.to_bytes(width, "little") for point in sample), np.uint8)
    counts = np.unpackbits(rows, bitorder="little").reshape(len(sample), -1).sum(0, np.int32)
    smaller_side = np.minimum(counts, len(sample) - counts)
    best = int(smaller_side.argmax())
    return 1 << best if 16 * smaller_side[best] >= len(sample) else 0


def _level(count: int) -> int:
    if count <= EXACT_LEVELS:
        return count
    return EXACT_LEVELS + int(8 * math.log2(count / EXACT_LEVELS))


class KdTree:
    """Keys stored at points. `below` may return extra keys, but never misses one."""

    def __init__(self) -> None:
        self._root = _Node([])
        self._points: dict[int, int] = {}
        self._unary: dict[Hashable, list[int]] = {}  # each coordinate's bits, by level
        self._bits = 0

    def add(self, key: int, vector: Vector) -> None:
        point = 0
        for coordinate, count in vector:
            unary, level = self._unary.setdefault(coordinate, [0]), _level(count)
            while len(unary) <= level:
                unary.append(unary[-1] | 1 << self._bits % MAX_BITS)
                self._bits += 1
            point |= unary[level]
        self._points[key] = point
        for node in self._path(point):
            if node.size >= node.capacity:
                node.build([*node.below(-1), (point, key)])
                return
            node.size += 1
            node.corner &= point
        node.entries.append((point, key))

    def remove(self, key: int) -> None:
        point = self._points.pop(key)
        *_, leaf = self._path(point)
        leaf.entries.remove((point, key))

    def below(self, vector: Vector) -> Iterator[int]:
        """The keys of the points that exceed `vector` in no coordinate."""
        point = 0
        for coordinate, count in vector:
            if unary := self._unary.get(coordinate):
                point |= unary[1] if count == 1 else unary[min(_level(count), len(unary) - 1)]
        return (key for _, key in self._root.below(point))

    def _path(self, point: int) -> Iterator[_Node]:
        node = self._root
        yield node
        while node.split:
            node = node.high if point & node.split else node.low
            yield node
