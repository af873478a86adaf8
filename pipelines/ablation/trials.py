"""Create the trials of a study: the player or networks to measure for each arm and seed."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from alphago.patterns.estimates import create_uniform_tables
from alphago.patterns.policies import PatternTables
from alphago.planes import VALUE_PLANES
from alphago.player import AlphaGoPlayer
from alphakit.api.player_loader import TrainedPlayer
from alphakit.api.player_spec import (
    PROTOCOL_GAMES,
    create_untrained_player,
    is_external_engine,
    is_untrained,
    resolve_trained_player,
)
from alphakit.arena.player import GameBatch, Player
from alphakit.arena.player_directory import get_model_path, list_checkpoints, read_player_card
from alphakit.core.errors import AlphakitError
from alphakit.core.files import read_json
from alphakit.core.progress import log
from alphakit.core.run import RunContext
from alphakit.games.interface import Game
from alphakit.networks.encoding import Encoding
from alphakit.networks.model import Model
from alphakit.networks.validation import load_checked_model
from alphakit.search.agent import SearchPlayer
from alphakit.search.baselines import RandomPlayer
from pipelines.config.params import Params
from pipelines.config.stage_names import get_stage_game
from pipelines.config.study_settings import Study
from pipelines.ladders.ladder import Ladder


@dataclass
class Trial:
    """One seed of one arm. Its `metadata` becomes an entry of `entrants` in the study's file."""

    arm: str
    seed: int
    """The seed's number, starting at 1. It is 0 if the arm needs no training."""
    game: Game
    player: Player | None = None
    networks: list[tuple[Model, Encoding]] = field(default_factory=list)
    rollout_policy: PatternTables | None = None
    uses_study_budget: bool = False
    """Whether the study sets the player's simulation count."""
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.arm}-{self.seed}" if self.seed else self.arm

    def create_file_entry(self) -> dict[str, Any]:
        return {"name": self.name, "arm": self.arm, "seed": self.seed} | self.metadata


def get_arm_directory(run: RunContext, name: str, seed: int) -> Path:
    return run.output_directory / "arms" / f"{name}-{seed}"


def _read_training_step(directory: Path) -> int:
    return max(Model.load(path).card["step"] for path in TrainedPlayer(directory).paths.values())


def _find_nearest_checkpoint(directory: Path, fraction: float) -> Path:
    """Return the checkpoint whose step is nearest to `fraction` of the player's training steps."""
    if not (checkpoints := list_checkpoints(directory)):
        raise AlphakitError(f"{directory} has no checkpoints")
    target_step = fraction * max(_read_training_step(directory), _read_training_step(checkpoints[-1]))
    return min(checkpoints, key=lambda path: abs(_read_training_step(path) - target_step))


def _get_training_values(models: list[Model], key_suffix: str) -> list[Any]:
    """Return the values of the models' training settings whose dotted keys end in `key_suffix`."""
    return [
        value
        for model in models
        for key, value in (model.card.get("provenance") or {}).get("settings", {}).items()
        if key.endswith(f".{key_suffix}")
    ]


def _list_later_methods(trained: TrainedPlayer, models: list[Model]) -> list[str]:
    """Return the methods that the player was trained or searches with and that the three papers lack."""
    pass_bans = _get_training_values(models, "no_pass_before")
    factories = _get_training_values(models, "network.factory")
    methods = {
        "a ban on early passes in self-play": trained.game.name == "go" and any(pass_bans),
        "the parent's value for unvisited edges": getattr(trained.settings, "first_play", "") == "parent",
        "a user-defined network": any(factories) or any(model.has_graph for model in models),
        "the AdamW optimizer": any(model.card.get("optimizer") == "adamw" for model in models),
    }
    methods |= {method: True for model in models for method in model.card.get("later_methods", ())}
    return [method for method, is_used in methods.items() if is_used]


def _require_same_komi(directory: Path, game: Game) -> None:
    """Raise if the player in `directory` was trained for a komi other than that of `game`."""
    if (directory / "player.json").exists():
        komi = read_player_card(directory)["game"].get("komi", game.komi)
        if komi != game.komi:
            raise AlphakitError(f"{directory} was trained for komi {komi:g}, not {game.komi:g}")


class TrialFactory:
    """Creates trials from the outputs of `train_arms`, from existing players and from baselines."""

    def __init__(self, run: RunContext, params: Params, study: Study) -> None:
        self._run, self._params, self._study = run, params.apply_study_rules(study), study
        self._games: dict[str, Game] = {}
        self.ladder = Ladder(self._params.go.size) if study.ladder else None
        if study.go or self.ladder:
            self._games["go"] = self._params.create_game("go")

    def _get_game(self, name: str) -> Game:
        """Return the game `name` with the trained players' rules or, without any, those of params.yaml."""
        return self._games.get(name) or self._params.create_game(name)

    def _is_untrained(self, name: str) -> bool:
        source = self._study.get_arm_player(name)
        return not self._study.is_trained_arm(source) and (source == "uct" or is_untrained(source))

    def _resolve_source(self, name: str, seed: int) -> str:
        """Return the output directory of `name` if it is a trained arm, and `name` itself otherwise."""
        return str(get_arm_directory(self._run, name, seed)) if self._study.is_trained_arm(name) else name

    def _resolve_network_path(self, name: str, role: str, seed: int) -> Path:
        source = self._resolve_source(name, seed)
        trained = None if Path(source).is_dir() else resolve_trained_player(source)
        return get_model_path(trained.directory if trained else Path(source), role)

    def _create_trained_trial(self, name: str, seed: int, trained: TrainedPlayer) -> Trial:
        """Apply the arm's `checkpoint`, `networks`, `play` and `part` to `trained`, and load it."""
        arm = self._study.arms[name]
        if arm.checkpoint is not None:
            trained.select_checkpoint(_find_nearest_checkpoint(trained.directory, arm.checkpoint))
        for role, source in arm.networks.items():
            if role not in trained.paths:
                raise AlphakitError(f"{trained.directory} has no {role} network to replace")
            if seed or not self._study.is_trained_arm(source):
                trained.paths[role] = self._resolve_network_path(source, role, seed)
                if role != "policy":
                    _require_same_komi(trained.paths[role].parent, trained.game)
        trained.settings = trained.settings.copy_with_overrides(**arm.play)
        game = self._games.setdefault(trained.game.name, trained.game)
        if game.get_config() != trained.game.get_config():
            raise AlphakitError(
                f"its rules are {trained.game.get_config()}, but the study's are {game.get_config()}"
            )
        ladder_search = self.ladder.search if self.ladder and "network" in trained.paths else None
        player = trained.load_components("fast").assemble_player(ladder_search or trained.settings)
        card = read_player_card(trained.directory)
        models = [network.model for network in player.networks]
        costs = [card.get(key, {}) for key in ("cost", "parts_cost")]
        metadata = {
            "settings": trained.settings.model_dump(),
            "weights": [model.weights_hash for model in models],
            "later_work": _list_later_methods(trained, models),
            "parameters": sum(model.card["parameters"] for model in models),
            "step": max(model.card["step"] for model in models),
            "flops": sum(cost.get("flops", 0) for cost in costs),
        }
        networks = list(zip(models, trained.encodings.values(), strict=True))
        if arm.part is None:
            has_default_simulations = isinstance(player, SearchPlayer) and "simulations" not in {
                *arm.play,
                *trained.fixed_keys,
            }
            return Trial(
                name,
                seed,
                game,
                player,
                networks,
                uses_study_budget=has_default_simulations and not ladder_search,
                metadata=metadata,
            )
        if not isinstance(player, AlphaGoPlayer):
            raise AlphakitError(f"only an AlphaGo search player has the part {arm.part}")
        if arm.part == "value_network":
            return Trial(name, seed, game, networks=networks[1:])
        tables = player.tables if arm.part == "rollout_policy" else create_uniform_tables(player.tables)
        return Trial(name, seed, game, rollout_policy=tables)

    def _create_untrained_trial(self, name: str, source: str) -> Trial:
        """Create a baseline or an external engine. An engine that cannot start is marked as absent."""
        arm, game = self._study.arms[name], self._get_game(PROTOCOL_GAMES.get(source[:4], self._study.game))
        if arm.play or arm.networks or arm.part or arm.checkpoint is not None:
            raise AlphakitError("play, networks, part and checkpoint apply only to trained players")
        player = create_untrained_player("uct:1" if source == "uct" else source, game)
        if is_external_engine(source) and self._run.distributed.call_and_broadcast(
            lambda: not _can_start_engine(player)
        ):
            return Trial(name, 0, game, metadata={"absent": True})
        return Trial(name, 0, game, player, uses_study_budget=source == "uct")

    def _create_trial(self, name: str, seed: int) -> Trial:
        """Create one seed of the arm `name`. If its training diverged, its player moves at random."""
        study, source = self._study, self._study.get_arm_player(name)
        trained_arms = study.get_required_trainings(name) if seed else []
        training_metrics = [
            read_json(get_arm_directory(self._run, arm_name, seed) / "metrics.json")
            for arm_name in trained_arms
        ]
        stage = study.get_arm_stage(source) if study.is_trained_arm(source) else None
        game = self._get_game(get_stage_game(stage or ""))
        if any(metrics.get("diverged") for metrics in training_metrics):
            trial = Trial(name, seed, game, None if stage == "ag_value" else RandomPlayer(game))
        elif stage == "ag_value":
            model = load_checked_model(
                self._resolve_network_path(source, "value", seed), game, VALUE_PLANES, ["value"]
            )
            trial = Trial(name, seed, game, networks=[(model, VALUE_PLANES)])
        elif not self._is_untrained(name) and (
            trained := resolve_trained_player(self._resolve_source(source, seed))
        ):
            trial = self._create_trained_trial(name, seed, trained)
        else:
            trial = self._create_untrained_trial(name, source)
        trial.metadata["collapses"] = [
            collapse for metrics in training_metrics for collapse in metrics["collapses"]
        ]
        if study.is_trained_arm(name):
            metrics = training_metrics[0]
            trial.metadata |= {key: metrics.get(key, 0) for key in ("samples", "self_play_games")}
            trial.metadata |= {key: metrics[key] for key in ("challenges", "promotions") if key in metrics}
        if trial.player:
            trial.player.name = trial.name
        return trial

    def _create_trials_by_arm(self, seeds: Mapping[str, Sequence[int]]) -> dict[str, list[Trial]]:
        """Create a trial for each arm's `seeds`. Trained players load first, because they set the rules."""
        trials_by_arm = {}
        for name in sorted(seeds, key=self._is_untrained):
            try:
                trials_by_arm[name] = [self._create_trial(name, seed) for seed in seeds[name]]
            except AlphakitError as error:
                raise AlphakitError(f"{self._run.name}, arm {name}: {error}") from None
        return trials_by_arm

    def check_players(self) -> None:
        """Load the existing players, so that an invalid arm raises before training starts."""
        study = self._study
        self._create_trials_by_arm(
            {name: [0] for name in study.arms if not study.is_trained_arm(study.get_arm_player(name))}
        )

    def create_trials(self) -> list[Trial]:
        study, seeds = self._study, range(1, self._study.seeds + 1)
        trials_by_arm = self._create_trials_by_arm(
            {name: seeds if study.get_required_trainings(name) else [0] for name in study.arms}
        )
        return [trial for name in study.arms for trial in trials_by_arm[name]]


def _can_start_engine(engine: Player) -> bool:
    """Return whether an external engine can start a game. If it cannot, log the error."""
    try:
        with contextlib.closing(engine.create_agent(GameBatch(engine.game, 1))) as agent:
            agent.reset_slot(0)
    except AlphakitError as error:
        log(f"left out: {error}")
        return False
    return True
