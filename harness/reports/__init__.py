"""Plots, tables and a web page from runs: any frame with instance, solver, status and seconds.

The imports are lazy, so that a table does not load matplotlib.
"""

lazy from matchembeds.harness.reports.curves import cactus, profile
lazy from matchembeds.harness.reports.folder import report
lazy from matchembeds.harness.reports.growth import scaling
lazy from matchembeds.harness.reports.pairs import scatter
lazy from matchembeds.harness.reports.race import Race
lazy from matchembeds.harness.reports.sources import load
lazy from matchembeds.harness.reports.style import save
lazy from matchembeds.harness.reports.tables import format_table, summary

__all__ = [
    "Race",
    "cactus",
    "format_table",
    "load",
    "profile",
    "report",
    "save",
    "scaling",
    "scatter",
    "summary",
]
