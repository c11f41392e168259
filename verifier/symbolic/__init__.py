"""Engines on formulas: bounded model checking, BDDs, and invariants."""
