"""The compiled search engines behind the solvers `auto` and `matchembeds`."""
