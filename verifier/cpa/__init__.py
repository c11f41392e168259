"""Configurable program analysis, with block-abstraction memoization (BAM)."""
