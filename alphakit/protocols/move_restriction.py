"""The moves that a controller excludes from a search: UCI's `searchmoves`, and GTP's `allow` and `avoid`."""

from typing import NamedTuple

from alphakit.games.interface import NO_ACTION

ROOT_PLY_ONLY = range(1)


class MoveRule(NamedTuple):
    is_allow_list: bool
    """Whether `actions` are the only permitted actions. Otherwise they are the excluded ones."""
    actions: frozenset[int]
    plies: range = ROOT_PLY_ONLY
    """The depths at which the rule applies. The moves from the root have ply 0."""


class MoveRestriction(NamedTuple):
    rules: list[MoveRule]
    pass_action: int = NO_ACTION
    """Allow lists do not exclude this action. It also replaces the actions of a node that has none left."""

    @property
    def applies_below_root(self) -> bool:
        return any(rule.plies and rule.plies[-1] > 0 for rule in self.rules)

    def filter_actions(self, actions: list[int], ply: int = 0) -> list[int]:
        """Return the `actions` that are permitted at `ply`. Several allow lists permit their union."""
        active_rules = [rule for rule in self.rules if ply in rule.plies]
        allow_lists = [rule.actions for rule in active_rules if rule.is_allow_list]
        permitted = {self.pass_action}.union(*allow_lists) if allow_lists else set(actions)
        permitted.difference_update(*(rule.actions for rule in active_rules if not rule.is_allow_list))
        return [action for action in actions if action in permitted]
