"""Position builders, a fake network and subprocess wrappers that the tests share."""

import atexit
import collections
import functools
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import types
import venv
from pathlib import Path

import numpy as np
from ruamel.yaml import YAML

from alphago_zero.actor_pool import ActorPool
from alphakit.arena.game_runner import GameSpec, play_games
from alphakit.arena.player import GameBatch
from alphakit.core.distributed import DistributedContext
from alphakit.core.run import RunContext
from alphakit.games.chess.game import Chess
from alphakit.games.go.game import Go
from alphakit.games.interface import copy_position, play, set_up
from alphakit.games.shogi.game import Shogi
from alphakit.networks.inference_batch import create_function_batch
from alphakit.records.record import GameColumns, GameRecord
from alphakit.search.baselines import RandomPlayer
from alphazero.planes import PLANES
from pipelines.presets import load_preset

ROOT = Path(__file__).parents[1]
BLACK, WHITE = 0, 1
SLOT = np.zeros(1, np.int64)
SMOKE = load_preset("smoke")
CHESS, SHOGI = Chess(), Shogi()
RANDOM_GAME_COUNT = int(os.environ.get("ALPHAKIT_TEST_GAMES", 60))
"""The number of random chess games, and of shogi games, to compare with the reference libraries."""
CUSTOM_STUDY = {
    "title": "Custom",
    "depends_on": {"paths": ["artifacts/code/ablation"], "settings": "agz"},
    "train": "agz",
    "budget": SMOKE.ablation["stability"].budget,
    "games": 8,
    "simulations": 4,
    "arms": {"base": {}, "wide": {"scale": {"network": {"filters": 1.5}}}},
}


def create_go_position(diagram, to_play=BLACK, komi=0.5):
    """Return the game and position for rows of `.`, `X` (black) and `O` (white)."""
    symbols = diagram.split()
    game = Go(int(len(symbols) ** 0.5), komi)
    assert len(symbols) == game.area
    setup = [action + game.area * (symbol == "O") for action, symbol in enumerate(symbols) if symbol != "."]
    position = game.create_start_position()
    set_up(position, np.array(setup, np.int16), to_play, komi)
    return game, position


def swap_colours(diagram):
    return diagram.translate(str.maketrans("XO", "OX"))


def play_moves(game, position, *move_names):
    """Return a copy of `position` with the moves applied."""
    result = game.create_start_position()
    copy_position(result, position)
    for name in move_names:
        play(result, game.parse_move(result, name))
    return result


def create_piece_position(game, text):
    """Return the position for `startpos`, a FEN or an SFEN, with any `moves` after it."""
    start, _, moves = text.partition(" moves ")
    return play_moves(game, game.create_position(*game.read_position(start)), *moves.split())


def get_legal_move_names(game, position):
    return {game.move_name(position, action) for action in game.get_legal_actions(position)}


def create_agent_at(player, position, seed=0):
    """Return the player's agent for a GameBatch whose only slot holds `position`."""
    game_batch = GameBatch(player.game, 1)
    game_batch.reset_slot(0, seed)
    copy_position(game_batch.positions[0], position)
    agent = player.create_agent(game_batch)
    agent.reset_slot(0)
    return agent


def select_move(player, position, seed=0):
    return player.game.move_name(
        position, create_agent_at(player, position, seed).select_actions(SLOT).actions[0]
    )


class FakeNetwork:
    """Returns the same logits and value for every position, and records its input planes."""

    flops, model = 0, types.SimpleNamespace(weights_hash="fake")

    def __init__(self, game, channels=None, logits=None, value=0.0):
        channels = channels or PLANES[game.name].allocate_planes(game, 0).shape[-1]
        self._shape, self._value = (*game.board_shape, channels), value
        self.recorded_planes = [] if game.name == "go" else collections.deque(maxlen=1)
        self._logits = np.zeros(game.action_count, np.float32) if logits is None else np.float32(logits)

    def allocate_planes(self, count):
        return np.zeros((count, *self._shape), np.uint8)

    def create_batch(self, batch_size, max_legal_actions):
        return create_function_batch(self, self._shape, batch_size, max_legal_actions)

    def __call__(self, planes, action_indices=None):
        self.recorded_planes.append(planes.copy())
        value = np.full((len(planes), 1), self._value, np.float32)
        return {"logits": np.tile(self._logits, (len(planes), 1)), "value": value}


def play_self_play_games(player, game_count, seed=0):
    """Return the first `game_count` games that finish. Their `index` identifies the slot."""
    pool = ActorPool(player.game, player.self_play, seed, DistributedContext())
    while len(pool.finished) < game_count:
        pool.play_segment(player, game_count)
    return pool.take_games(game_count)[0]


@functools.cache
def play_random_games(size, count):
    game = Go(size)
    players = (RandomPlayer(game),)
    return GameColumns.from_records(
        game, play_games(game, [GameSpec(index, index, players) for index in range(count)])
    )


def iterate_positions(game, record):
    """Yield each action with the position before it. The position is one object, mutated in place."""
    position = game.create_start_position()
    set_up(position, record.setup, record.first_player, record.komi)
    for action in record.moves.tolist():
        yield position, action
        play(position, action)


def create_record(game, move_names, **fields):
    return GameRecord(np.array([game.parse_action(name) for name in move_names.split()], np.int16), **fields)


def create_run_context(directory, name="test", seed=0):
    return RunContext(name, seed, directory / "out", directory)


@functools.cache
def install_wheel():
    """Build the wheel, install it outside the checkout, and return the directory of its programs.

    The new environment imports the dependencies from this one, but not its editable alphakit.
    """
    directory = Path(tempfile.mkdtemp(prefix="alphakit wheel "))
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    venv.create(directory, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": directory, "platbase": directory})
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    offline_options = ["--no-index", "--no-deps"]
    subprocess.run(
        [*pip, "wheel", *offline_options, "--no-build-isolation", "-w", directory, ROOT], check=True
    )
    subprocess.run(
        [
            *pip,
            "--python",
            directory,
            "install",
            *offline_options,
            "--ignore-installed",
            *directory.glob("*.whl"),
        ],
        check=True,
    )
    Path(paths["purelib"], "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return Path(paths["scripts"])


def _build_subprocess_arguments(directory, tool, arguments, environment):
    search_path = os.pathsep.join(
        map(str, (install_wheel(), Path(sys.executable).parent, os.environ["PATH"]))
    )
    defaults = {"PATH": search_path, "PYTHONPATH": "", "DVC_NO_ANALYTICS": "1"}
    return {
        "args": [shutil.which(tool, path=search_path), *map(str, arguments)],
        "cwd": directory,
        "env": os.environ | defaults | environment,
        "text": True,
    }


def run_tool(directory, tool, *arguments, stdin=None, status=0, **environment):
    """Run a program as a user of the installed wheel would."""
    result = subprocess.run(
        **_build_subprocess_arguments(directory, tool, arguments, environment),
        input=stdin,
        capture_output=True,
        timeout=1800,
    )
    assert status is None or result.returncode == status, result.stdout + result.stderr
    return result


def start_tool(directory, tool, *arguments, preexec_fn=None, **environment):
    """Start a program of the installed wheel in a new process group."""
    return subprocess.Popen(
        **_build_subprocess_arguments(directory, tool, arguments, environment),
        stderr=subprocess.PIPE,
        process_group=0,
        preexec_fn=preexec_fn,
    )


def clone_workspace(source, target):
    """Copy a workspace, and point the copy at this process's wheel. Each xdist worker installs its own."""
    shutil.copytree(source, target, symlinks=True)
    run_tool(target, "alphakit", "init", ".", "--upgrade")
    run_tool(target, "dvc", "repro", "code")
    return target


def set_params(workspace, overrides):
    yaml = YAML()
    params = yaml.load(workspace / "params.yaml")
    for key, value in overrides.items():
        *sections, name = key.split(".")
        functools.reduce(dict.__getitem__, sections, params)[name] = value
    yaml.dump(params, workspace / "params.yaml")


def run_alphakit_json(directory, *arguments, **environment):
    return json.loads(run_tool(directory, "alphakit", *arguments, "--json", **environment).stdout)


def read_artifact_json(workspace, name):
    return json.loads((workspace / "artifacts" / name).read_text())


def flood_fill_chain(stones, start):
    """Return the points and the liberties of the chain that contains the point `start`."""
    chain, liberties, stack = {start}, set(), [start]
    while stack:
        row, column = stack.pop()
        for neighbour in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
            if min(neighbour) >= 0 and max(neighbour) < len(stones) and neighbour not in chain:
                if stones[neighbour] == 0:
                    liberties.add(neighbour)
                elif stones[neighbour] == stones[start]:
                    chain.add(neighbour)
                    stack.append(neighbour)
    return chain, liberties


def override_training(settings, **overrides):
    return settings.copy_with_overrides(training=settings.training.copy_with_overrides(**overrides))
