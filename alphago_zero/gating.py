"""The evaluator, which selects the network that plays self-play games (Silver et al. 2017, Methods)."""

from typing import Any

from alphago_zero.player import SearchPartsFactory, UniformNetwork, ZeroPlayer
from alphago_zero.resignation import ResignationCalibrator
from alphago_zero.settings import LoopSettings, SelfPlaySettings
from alphakit.arena.distributed import play_games_distributed
from alphakit.arena.match import count_results, create_match_specs
from alphakit.core.progress import log
from alphakit.core.seeds import derive_seed
from alphakit.games.interface import Game
from alphakit.networks.inference import Evaluator
from alphakit.training.callbacks import StepCallback
from alphakit.training.checkpoint import deserialize_model, serialize_model
from alphakit.training.trainer import TrainingSession

GATE_OPENING_MOVES = 2  # With no random symmetries, a gating match would repeat the same two games.


def is_gating_step(settings: LoopSettings, step: int) -> bool:
    """Return whether a gating match is played when `step` updates are complete."""
    gate = settings.gate
    return gate.enabled and step > 0 and (step % gate.every == 0 or step == settings.training.steps)


class Gate(StepCallback):
    """Maintains `selected`: the best network so far or, with the gate disabled, the latest."""

    def __init__(
        self,
        game: Game,
        settings: LoopSettings,
        session: TrainingSession,
        resignation: ResignationCalibrator,
        search_parts_factory: SearchPartsFactory,
    ) -> None:
        self._search_parts_factory = search_parts_factory
        self._game, self._settings, self._session, self._resignation = game, settings, session, resignation
        self.selected = self._latest = Evaluator(session.export_model())
        self.results: list[dict[str, Any]] = []
        """One row of gate.csv for each gating match."""

    @property
    def promotion_count(self) -> int:
        return sum(result["promoted"] for result in self.results)

    def create_player(
        self, evaluator: Evaluator | UniformNetwork, self_play: SelfPlaySettings | None = None
    ) -> ZeroPlayer:
        """Return a player that resigns at the current threshold; with `self_play`, one that explores."""
        name = f"{self._session.run.name} {evaluator.model.weights_hash}"
        player = ZeroPlayer(
            name, self._game, evaluator, self._settings.search, self_play, self._search_parts_factory
        )
        player.resign_below = self._resignation.compute_threshold()
        return player

    def export_evaluator(self) -> Evaluator:
        """Export the network in training and return its evaluator, building at most one per step."""
        if (model := self._session.export_model()) is not self._latest.model:
            self._latest = Evaluator(model)
        return self._latest

    def _play_gating_match(self, challenger: Evaluator, step: int) -> bool:
        """Play with no noise and no sampling. Return whether the challenger is promoted."""
        gate, run = self._settings.gate, self._session.run
        is_randomized = self._settings.search.symmetries and len(self._game.symmetries) > 1
        specs = create_match_specs(
            self.create_player(challenger),
            self.create_player(self.selected),
            range(gate.games),
            derive_seed(run.seed, run.name, "gate", step),
            opening_moves=0 if is_randomized else GATE_OPENING_MOVES,
            may_resign=True,
        )
        counts = count_results(self._game, play_games_distributed(run, self._game, specs))
        promoted: bool = counts["wins"] + counts["draws"] / 2 > round(gate.threshold * gate.games, 6)
        self.results.append({"step": step, "promoted": promoted} | counts)
        return promoted

    def on_step_boundary(self, step: int) -> None:
        """Update `selected`. The result of a match does not affect the weights that are being trained."""
        settings = self._settings
        if is_gating_step(settings, step):
            challenger = self.export_evaluator()
            if self._play_gating_match(challenger, step):
                self.selected = challenger
            elif step == settings.training.steps and not self.promotion_count:
                log(
                    "no network passed the gate: the untrained network played the self-play games, "
                    "and the saved player is the latest network"
                )
                self.selected = challenger
        elif not settings.gate.enabled and settings.training.is_interval_end(
            step, settings.self_play.iterations
        ):
            self.selected = self.export_evaluator()

    def state_dict(self) -> dict[str, Any]:
        return {"selected": serialize_model(self.selected.model), "results": self.results}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.selected, self.results = Evaluator(deserialize_model(state["selected"])), state["results"]
