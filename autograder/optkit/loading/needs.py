"""Which statements a name depends on, as far as the text shows. Nothing is run here."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from optkit.loading.statements import Statement


def union(sets: Iterable[Iterable[str]]) -> set[str]:
    return set().union(*sets)


class Needs:
    """Statements are given, and returned, by their position in the file."""

    def __init__(self, by_position: Mapping[int, Statement], answers: Collection[str]) -> None:
        self.statements = by_position
        statements = by_position.values()
        self._setters: dict[str, list[int]] = defaultdict(list)
        self._always = []
        imported = union(s.binds for s in statements if s.is_import)
        settled = union(s.binds for s in statements if not (s.script_only or s.is_stub))
        fixed = union(s.binds for s in statements if s.sets_a_fixed_value)
        # Calling a set-up function sets what it alters. Calling an answer is an experiment.
        effects: dict[str, set[str]] = defaultdict(set)
        for statement in statements:
            for name in statement.binds.difference(answers) if statement.is_definition else ():
                effects[name] |= statement.alters
        for position, statement in by_position.items():
            alters: set[str] = set()
            if not statement.is_definition or statement.is_decorated:
                alters = union(effects.get(name, ()) for name in statement.uses) | statement.alters
                if statement.uses.isdisjoint(answers):
                    alters |= statement.passes - fixed
            for name in statement.binds | (alters - imported):
                if not (statement.script_only and name in settled):
                    self._setters[name].append(position)
            if statement.sets_any_name or "setrecursionlimit" in statement.code.co_names:
                self._always.append(position)

    def of(self, names: Iterable[str], given: Iterable[int] = (), apart_from: Collection[str] = ()) -> set[int]:
        """Those that set one of the names, or a name that one of those or of the given ones uses, and so on."""
        chosen = {*self._always, *given}
        pending = [*names, *union(self.statements[position].uses for position in chosen)]
        seen = set(apart_from)
        while pending:
            if (name := pending.pop()) not in seen:
                seen.add(name)
                for position in self._setters.get(name, ()):
                    if position not in chosen:
                        chosen.add(position)
                        pending += self.statements[position].uses
        return chosen

    def touching(self, name: str) -> set[int]:
        """Those that `name` needs, and any that handles the same data, and so could change it under another name."""
        needed = self.of([name])
        data = union(self.statements[position].binds for position in needed if self._sets_data(position))
        chosen = set()
        for position, statement in self.statements.items():
            if not statement.uses.isdisjoint(data) and name not in statement.binds:
                data |= statement.binds
                if not statement.is_definition:
                    chosen.add(position)
        return self.of([name], chosen)

    def _sets_data(self, position: int) -> bool:
        statement = self.statements[position]
        return not (statement.is_definition or statement.is_import or statement.sets_a_fixed_value)
