"""Regular grammars over tokens, as tables for the scanner's automaton."""

from collections.abc import Mapping

import numpy as np

WORD = "\x80"
"""Stands for any word among a state's moves. A mark stands for itself."""
EMPTY = "\0"
"""A pair of quotes, which is a word unless a state has a move for it."""
START = 0
"""The first state, and the only one in which a text may end."""

KEPT = 128
"""Added to a transition whose token the parser gets: a word, or a return to `START`."""
REFUSED = KEPT - 1

type Rules = Mapping[int, tuple[str, Mapping[str, int]]]
"""For each state, what it expects (for messages) and the state that each token leads to."""


class Grammar:
    def __init__(self, rules: Rules) -> None:
        self.expected = {state: expected for state, (expected, _) in rules.items()}
        self.transitions = np.full((len(rules), ord(WORD) + 1), KEPT + REFUSED, np.uint8)
        for state, (_, moves) in rules.items():
            row = self.transitions[state]
            for token, successor in moves.items():
                row[ord(token)] = successor + KEPT * (token == WORD or successor == START != state)
            if EMPTY not in moves:
                row[ord(EMPTY)] = row[ord(WORD)]
