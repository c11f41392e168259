"""The C front end: from source text to the control-flow automaton."""
