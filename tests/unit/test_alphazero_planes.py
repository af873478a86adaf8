"""The 119 chess planes and 362 shogi planes, against references built from python-chess and cshogi."""

import chess
import numpy as np
import pytest

from alphakit.games.interface import play
from alphazero.planes import PLANES

from helpers import CHESS, SHOGI


def iterate_planes(game, opening, seed):
    """Yield (planes in [0, 1] before the move, move name) for `opening` and then for random moves."""
    position, rng, encoding = game.create_start_position(), np.random.default_rng(seed), PLANES[game.name]
    for move_name in [*opening.split(), *[None] * 150]:
        if not game.get_legal_actions(position):
            return
        planes = encoding(game, np.array([position], game.position_class.dtype), np.zeros(1, int))[0]
        assert not planes[..., encoding.planes :].any()
        move_name = move_name or game.move_name(position, rng.choice(game.get_legal_actions(position)))
        yield planes[..., : encoding.planes] / encoding.one, move_name
        play(position, game.parse_move(position, move_name))


@pytest.mark.parametrize("seed", range(3))
def test_chess_planes_match_python_chess(seed):
    board, history = chess.Board(), []
    for planes, move in iterate_planes(CHESS, "g1f3 g8f6 f3g1 f6g8 " * 2 + "h2h4 a7a5 h1h2 a8a7", seed):
        history.append((board.piece_map(), [board.is_repetition(2), board.is_repetition(3)]))
        expected, mover = np.zeros((8, 8, 119)), board.turn
        for step, (pieces, repetition_flags) in enumerate(history[::-1][:8]):
            for square, piece in pieces.items():
                row = 7 - square // 8 if mover == chess.WHITE else square // 8
                expected[row, square % 8, 14 * step + 6 * (piece.color != mover) + piece.piece_type - 1] = 1
            expected[..., 14 * step + 12 : 14 * step + 14] = repetition_flags
        castling_checks = (board.has_queenside_castling_rights, board.has_kingside_castling_rights)
        rights = [has_right(side) for side in (mover, not mover) for has_right in castling_checks]
        expected[..., 112:] = [mover == chess.BLACK, board.ply() / 512, *rights, board.halfmove_clock / 100]
        assert np.abs(planes - expected).max() < 0.002
        board.push_uci(move)


@pytest.mark.parametrize("seed", range(3))
def test_shogi_planes_match_cshogi(seed):
    cshogi = pytest.importorskip("cshogi")
    piece_kinds = [1, 2, 3, 4, 7, 5, 6, 8, 9, 10, 11, 12, 13, 14]  # cshogi numbers gold after the rook.
    board, history, keys = cshogi.Board(), [], []
    for planes, move in iterate_planes(SHOGI, "2h3h 8b7b 3h2h 7b8b " * 3 + "7g7f 3c3d 8h2b+ 3a2b", seed):
        history.append((board.pieces, board.pieces_in_hand, keys.count(board.zobrist_hash())))
        keys.append(board.zobrist_hash())
        expected, mover = np.zeros((9, 9, 362)), board.turn
        for step, (pieces, hands, repetition_count) in enumerate(history[::-1][:8]):
            block = expected[..., 45 * step : 45 * step + 45]
            for square in np.flatnonzero(pieces):
                (file, rank), (owner, kind) = divmod(square, 9), divmod(pieces[square], 16)
                row, column = (8 - rank, file) if mover else (rank, 8 - file)
                block[row, column, 14 * (owner != mover) + piece_kinds.index(kind)] = 1
            block[..., 28:42] = np.ravel(np.divide([hands[mover], hands[1 - mover]], [18, 4, 4, 4, 4, 2, 2]))
            block[..., 42:] = repetition_count > np.arange(3)
        expected[..., 360:] = [mover, (board.move_number - 1) / 512]
        assert np.abs(planes - expected).max() < 0.002
        board.push_usi(move)
