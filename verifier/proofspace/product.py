"""The predicate automaton of the runs that reach the error and that the proof does not refute.

It reads a run backwards. A configuration stands for all states in which some distinct threads are
at the given locations and satisfy the given atoms, whatever other threads there are.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from matchembeds.structure import Structure
from matchembeds.verifier.cfa import ERROR, Join, Location, Program, Spawn
from matchembeds.verifier.proofspace.counters import Counters
from matchembeds.verifier.proofspace.effects import Effects
from matchembeds.verifier.proofspace.letters import Alphabet, Letter
from matchembeds.verifier.proofspace.linear import ACTOR, GLOBAL, PARTNER
from matchembeds.verifier.proofspace.proof import TRIVIAL, Atom, Ids, Proof
from matchembeds.verifier.proofspace.threads import Threads
from matchembeds.verifier.verdict import Deadline


class Configuration(NamedTuple):
    locations: tuple[Location, ...]
    """Of each thread, in ascending order."""
    atoms: tuple[Atom, ...]


class Move(NamedTuple):
    """A letter and its threads. The numbers just past a configuration's own are new threads."""

    letter: Letter
    actor: int
    partner: int | None = None
    ended_at: Location | None = None
    """Where the partner of a join stands."""


class Product:
    def __init__(self, program: Program, deadline: Deadline) -> None:
        self._program = program
        self._threads = Threads(program)
        effects, visible = Effects(program), self._threads.visible
        # The first alphabet serves to find the locks, which allow a second with longer letters.
        locks = Counters(
            program, Alphabet(program, effects, visible, visible, deadline)
        ).locks_held()
        alphabet = Alphabet(program, effects, visible, self._threads.racing(locks), deadline)
        self._counters = Counters(program, alphabet)
        self.proof = Proof(alphabet.ranges)
        self._entering: defaultdict[Location, list[Letter]] = defaultdict(list)
        # The letters by which a further thread can matter: by what they write or start.
        self._affecting: defaultdict[str | Location | None, list[Letter]] = defaultdict(list)
        for letter in alphabet.letters:
            self._entering[letter.target].append(letter)
            if letter.target != ERROR and letter.target not in program.atomic:
                for cause in self._causes(letter):
                    self._affecting[cause].append(letter)
        self._exits = [function.exit for function in program.functions.values()]

    def _causes(self, letter: Letter) -> Iterator[str | Location | None]:
        yield from (name for name, owner in letter.effect.updates if owner == GLOBAL)
        if isinstance(letter.signal, Spawn):
            yield self._program.functions[letter.signal.function].entry
        if letter.source in self._program.atomic:
            yield None  # the rest of its atomic section may do anything

    def initial(self) -> list[Configuration]:
        return [Configuration((ERROR,), ())]

    def accepts(self, configuration: Configuration) -> bool:
        return configuration.locations == (self._program.main.entry,)

    def rank(self, configuration: Configuration) -> tuple[int, ...]:
        return len(configuration.locations), len(configuration.atoms)

    def moves(self, configuration: Configuration) -> Iterator[Move]:
        locations = configuration.locations
        distinct = _representatives(configuration)
        running = [
            t for t in distinct if locations[t] == ERROR or locations[t] in self._program.atomic
        ]
        actors = [
            (letter, t) for t in running or distinct for letter in self._entering[locations[t]]
        ]
        if not running:
            forms = [self.proof.forms[form] for form, _, _ in configuration.atoms]
            causes = [None, *locations, *(name for terms in forms for (name, _), _ in terms)]
            letters = (*self._affecting[c] for c in dict.fromkeys(causes))
            actors += [(letter, len(locations)) for letter in dict.fromkeys(letters)]
        for letter, actor in actors:
            if isinstance(letter.signal, Join):
                yield from (Move(letter, actor, len(locations) + 1, end) for end in self._exits)
                ended = (t for t, at in enumerate(locations) if at in self._exits and t != actor)
                yield from (Move(letter, actor, thread, locations[thread]) for thread in ended)
                continue
            if isinstance(letter.signal, Spawn):
                entry = self._program.functions[letter.signal.function].entry
                yield from (Move(letter, actor, t) for t in distinct if locations[t] == entry)
            yield Move(letter, actor)

    def step(self, configuration: Configuration, move: Move) -> Configuration | None:
        return (result := self._step(configuration, move)) and result[0]

    def _step(self, configuration: Configuration, move: Move) -> tuple[Configuration, Ids] | None:
        """The configuration before a move, and for each of its threads the number it had."""
        locations = dict(enumerate(configuration.locations))
        locations[move.actor] = move.letter.source
        if move.partner is not None:
            if move.ended_at is None:
                del locations[move.partner]
            else:
                locations[move.partner] = move.ended_at
        places = locations.values()
        if not (self._threads.allow(places) and self._counters.allow(move.letter, places)):
            return None
        bounds = self._atoms_before(configuration.atoms, move)
        if bounds is None:
            return None
        atoms = [(f, ids, b) for (f, ids), b in bounds.items() if all(t in locations for t in ids)]
        # Sorting the threads makes most configurations that differ only by names equal.
        keys = {thread: [location] for thread, location in locations.items()}
        for form, threads, bound in sorted(atoms):
            for position, thread in enumerate(threads):
                keys[thread] += (form, position, bound)
        order = sorted(keys, key=keys.__getitem__)
        renamed = dict(zip(order, range(len(order)), strict=True)).__getitem__
        atoms = sorted([(form, tuple(map(renamed, ids)), bound) for form, ids, bound in atoms])
        return Configuration(tuple(map(locations.__getitem__, order)), tuple(atoms)), tuple(order)

    def _atoms_before(self, atoms: Sequence[Atom], move: Move) -> dict[tuple[int, Ids], int] | None:
        letter, actor, partner, _ = move
        bounds: dict[tuple[int, Ids], int] = {}
        for form, threads, bound in (TRIVIAL, *atoms):
            roles = threads and tuple(
                ACTOR if thread == actor else PARTNER if thread == partner else PARTNER + 1 + at
                for at, thread in enumerate(threads)
            )
            implied = self.proof.before((form, roles, bound), letter)
            if implied is None:
                return None
            cast = (actor, -1 if partner is None else partner, *threads)
            for form, roles, bound in implied:
                key = form, roles and tuple([cast[role] for role in roles])
                if bounds.setdefault(key, bound) > bound:
                    bounds[key] = bound
        for (form, threads), bound in bounds.items():
            opposite, order = self.proof.opposites[form]
            other = bounds.get((opposite, order and tuple([threads[at] for at in order])))
            if other is not None and bound + other < 0:
                return None
        return bounds

    def structure(self, configuration: Configuration, implied: bool) -> Structure:
        facts: defaultdict[str, list[Ids]] = defaultdict(list)
        for thread, location in enumerate(configuration.locations):
            facts[f"at{location}"].append((thread,))
        if self._program.atomic.isdisjoint(configuration.locations):
            facts["preemptible"].append(())
        for form, threads, bound in configuration.atoms:
            for name in self.proof.consequences(form, bound)[: None if implied else 1]:
                facts[name].append(threads)
        return Structure(facts)

    def word(self, path: Sequence[tuple[Configuration, Move]]) -> list[Move]:
        """The moves in the order they run, with threads numbered as the program numbers them."""
        names: list[int] = [0]
        backwards = []
        for time, (configuration, move) in enumerate(path, 1):
            names += [2 * time, 2 * time + 1]  # for a new actor and a new partner
            partner = names[-1 if move.partner is None else move.partner]
            backwards.append(move._replace(actor=names[move.actor], partner=partner))
            result = self._step(configuration, move)
            assert result is not None
            names = [names[thread] for thread in result[1]]
        numbers = {names[0]: 0}
        for move in reversed(backwards):
            if isinstance(move.letter.signal, Spawn):
                numbers[move.partner or 0] = len(numbers)
        return [
            move._replace(actor=numbers[move.actor], partner=numbers.get(move.partner or 0))
            for move in reversed(backwards)
        ]


def _representatives(configuration: Configuration) -> list[int]:
    """One of each set of interchangeable threads."""
    locations = configuration.locations
    traits: defaultdict[int, list[object]] = defaultdict(list)
    for form, threads, bound in configuration.atoms:
        for thread in threads:
            traits[thread].append((form, bound, [t != thread and t + 1 for t in threads]))
    return [
        thread
        for thread, location in enumerate(locations)
        if not thread
        or location != locations[thread - 1]
        or traits.get(thread) != traits.get(thread - 1)
    ]
