"""The benchmark harness: runner, result store, reports, experiments and the command line."""
