"""The names of the optional methods from later work, for model cards and reports."""

from alphago_zero.settings import LoopSettings


def list_later_methods(settings: LoopSettings, *, uses_self_play: bool = True) -> list[str]:
    """Return each method that `settings` enables, with its source. The optimizer is reported separately."""
    training_methods = {
        "a convolutional policy head (Wu 2019)": settings.network.policy_head == "convolutional",
        "a destination policy head (Yamaoka 2017)": settings.network.policy_head == "destination",
        f"an input of only {settings.network.planes} planes": settings.network.planes is not None,
        "the search's value in the value target (Willemsen et al. 2022)": settings.root_value_weight > 0,
        "shogi's points in the value target (after Wu 2019)": settings.point_weight > 0,
        "an ownership target (Wu 2019)": settings.ownership_weight > 0,
        "proven wins and losses (Winands et al. 2008)": settings.search.proofs,
    }
    self_play_methods = {
        "Gumbel search (Danihelka et al. 2022)": settings.search.algorithm == "gumbel",
        "playout cap randomization (Wu 2019)": settings.self_play.fast_fraction > 0,
    }
    methods = (self_play_methods if uses_self_play else {}) | training_methods
    return [name for name, is_enabled in methods.items() if is_enabled]
