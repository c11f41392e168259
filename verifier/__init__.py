"""Model checkers for C programs and predicate automata."""
