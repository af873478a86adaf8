"""A game that is registered as a (game, settings) pair, with a separate Encoding, trains from Python."""

from alphago_zero.loop import train_by_self_play
from alphago_zero.planes import fill_planes, write_planes
from alphago_zero.player import ZeroPlayer
from alphago_zero.training import ZeroVariant
from alphakit.arena.game_runner import play_games
from alphakit.arena.match import count_results, create_match_specs
from alphakit.core.settings import Settings
from alphakit.games import interface
from alphakit.games.catalogue import GAMES
from alphakit.networks.encoding import Encoding
from alphakit.networks.inference import Evaluator
from alphakit.networks.model import Model
from alphakit.search.alpha_beta import AlphaBetaPlayer

from example_game import TicTacToe
from helpers import SMOKE, create_run_context, override_training


def test_write_planes_is_importable_from_alphago_zero():
    assert write_planes is interface.write_planes


def test_a_new_game_trains_with_no_edit_to_search_or_loop(tmp_path, monkeypatch):
    monkeypatch.setitem(GAMES, "tictactoe", (TicTacToe, Settings))
    game, smoke = TicTacToe(), SMOKE.az.go
    self_play = smoke.self_play.copy_with_overrides(
        games=1024, games_per_iteration=128, noise_alpha=1.0, sampled_moves=4
    )
    settings = override_training(smoke, steps=400).copy_with_overrides(self_play=self_play, window_games=1000)
    variant = ZeroVariant("alphazero", game.name, type(settings), Encoding(2, fill_planes))
    model = train_by_self_play(game, settings, create_run_context(tmp_path), variant=variant).model

    def count_losses_to_perfect_play(model):
        players = ZeroPlayer("zero", game, Evaluator(model), settings.search), AlphaBetaPlayer(game, 9)
        return count_results(game, play_games(game, create_match_specs(*players, range(100), 0)))["losses"]

    before = count_losses_to_perfect_play(
        Model.load(tmp_path / "out/checkpoints/test_step0/network.safetensors")
    )
    assert before >= 20
    assert count_losses_to_perfect_play(model) < before / 2
