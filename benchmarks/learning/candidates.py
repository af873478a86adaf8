"""Rate the networks of a player directory, or of a run of pgx_training.py, against the ladder."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

import alphakit
from alphago_zero.network import create_network
from alphago_zero.planes import GO_PLANES, HISTORY_PLANES
from alphago_zero.settings import NetworkSettings
from alphakit.api.boards import create_board
from alphakit.api.player_loader import TrainedPlayer
from alphakit.arena.player import Player
from alphakit.arena.player_directory import list_checkpoints, read_player_card
from alphakit.core.errors import AlphakitError
from alphakit.core.files import read_json
from pipelines.ladders.ladder import Ladder

CPU_SECONDS_FILE = "cpu_seconds.json"
"""In a player directory, the training time of each network by its directory, relative to the player's."""
PEER_BOARD_SIZE, PEER_CHECKPOINTS = 9, "iteration*.npz"
CONVERSION_TOLERANCE = 1e-3

Candidates = Iterator[tuple[Player, dict[str, Any]]]
"""Players with the ladder's search, each with its training cost: `cpu_seconds`, `games` and `flops`."""


class PeerModule(nn.Module):
    """The network of a pgx_training.py checkpoint, adapted to AlphaGo Zero's input planes."""

    def __init__(self, ladder: Ladder, settings: NetworkSettings, weights: dict[str, Tensor]) -> None:
        super().__init__()
        self.network = create_network(ladder.game, GO_PLANES, settings)
        self.network.load_state_dict(weights)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        is_white_to_move = 1 - planes[:, HISTORY_PLANES:]  # pgx's color plane is the complement of ours.
        observations = torch.cat([planes[:, :HISTORY_PLANES], is_white_to_move], 1)
        outputs = self.network(observations.permute(0, 2, 3, 1))
        return outputs["logits"], outputs["value"]


def load_peer_module(path: Path, ladder: Ladder) -> tuple[nn.Module, dict[str, Any]]:
    """Return a checkpoint's module and metadata, after checking that it reproduces the jax outputs."""
    with np.load(path) as arrays:
        metadata = json.loads(str(arrays["metadata"]))
        weights = {name: torch.from_numpy(array) for name, array in arrays.items() if name != "metadata"}
    module = PeerModule(ladder, NetworkSettings.parse(metadata["network"], path), weights).eval()
    reference, board, planes = metadata["reference"], create_board(ladder.game), []
    for action in reference["actions"]:
        planes.append((board := board.apply_action(action)).planes("alphago_zero"))
    with torch.no_grad():
        outputs = module(torch.from_numpy(np.stack(planes)))
    for name, output in zip(("logits", "values"), outputs, strict=True):
        if not np.allclose(output.squeeze(1).numpy(), reference[name], atol=CONVERSION_TOLERANCE):
            raise AlphakitError(
                f"{path}: the {name} of the torch module differ from those of the jax network"
            )
    return module, metadata


def _load_peer_candidates(paths: list[Path], ladder: Ladder) -> Candidates:
    for path in paths:
        module, metadata = load_peer_module(path, ladder)
        player = alphakit.create_player(
            module, create_board(ladder.game), "alphago_zero", precision="fast", **ladder.search.model_dump()
        )
        yield player.arena_player, metadata["cost"]


def _load_player_candidates(directory: Path, paths: list[Path], ladder: Ladder) -> Candidates:
    times_path = directory / CPU_SECONDS_FILE
    cpu_seconds = read_json(times_path) if times_path.exists() else {}
    for path in paths:
        trained = TrainedPlayer(path)
        if "network" not in trained.paths or trained.game.get_config() != ladder.game.get_config():
            raise AlphakitError(
                f"{path} is not an AlphaGo Zero or AlphaZero player for {ladder.game.get_config()}"
            )
        cost = {"games": None, "flops": None} | read_player_card(path).get("cost", {})
        cost["cpu_seconds"] = cpu_seconds.get(path.relative_to(directory).as_posix())
        if cost["flops"] != 0:  # The untrained network is skipped.
            yield trained.load_components("fast").assemble_player(ladder.search), cost


def get_board_size(directory: Path) -> int:
    if any(directory.glob(PEER_CHECKPOINTS)):
        return PEER_BOARD_SIZE
    if (game := read_player_card(directory)["game"])["name"] != "go":
        raise AlphakitError(f"{directory} plays {game['name']}, and the ladders are for Go")
    return int(game["size"])


def rate_directory(directory: Path, game_count: int, seed: int, *, checkpoints: bool) -> list[dict[str, Any]]:
    """Return the cost and rating of the final network, preceded by those of the `checkpoints` if true."""
    ladder, first_index = Ladder(get_board_size(directory)), 0 if checkpoints else -1
    if paths := sorted(directory.glob(PEER_CHECKPOINTS)):
        candidates = _load_peer_candidates(paths[first_index:], ladder)
    else:
        paths = [*list_checkpoints(directory), directory]
        candidates = _load_player_candidates(directory, paths[first_index:], ladder)
    points = []
    for player, cost in candidates:
        rating, distinct_count = ladder.rate_player(player, game_count, seed)
        points.append(cost | rating._asdict() | {"rated_games": distinct_count})
    return points
