"""Generate data/katago-9x9.sgf.xz, the shipped sample of engine games (see data/README.md).

KataGo's policy network plays both sides with no search. A side may not pass while KataGo's
ownership map shows dead enemy stones, so every final position can be scored without removing stones.
"""

import argparse
import lzma
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from sgfmill import boards, common

from alphakit.protocols.gtp_player import GtpClient

SIZE, KOMI = 9, 7.5
POINT_COUNT = SIZE * SIZE
OPENING_MOVES, OPENING_TEMPERATURE, TEMPERATURE = 6, 1.3, 0.6
OVERRIDES = (
    "numSearchThreads=1,rules=,koRule=POSITIONAL,scoringRule=AREA,taxRule=NONE,"
    "multiStoneSuicideLegal=false,hasButton=false,friendlyPassOk=false,logDir=,"
    "nnCacheSizePowerOfTwo=10,numEigenThreadsPerModel=1,maxBoardSizeForNNBuffer=9"
)


def query_network(engine: GtpClient, symmetry: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the policy and White's ownership, in row-major order from the top left.

    The policy has shape [POINT_COUNT + 1], with the pass last and 0 for illegal moves. The ownership has
    shape [POINT_COUNT].
    """
    tokens = engine.send_command(f"kata-raw-nn {symmetry}").split()

    def read_values(key: str, count: int) -> list[str]:
        start = tokens.index(key) + 1
        return tokens[start : start + count]

    policy = np.array(read_values("policy", POINT_COUNT) + read_values("policyPass", 1), dtype=float)
    return np.nan_to_num(policy), np.array(read_values("whiteOwnership", POINT_COUNT), dtype=float)


def play_game(engine: GtpClient, index: int) -> str | None:
    """Return game `index` as SGF, or None if it reached the move cap or left dead stones."""
    rng = np.random.default_rng(index)
    engine.send_command("clear_board")
    board, nodes, pass_count = boards.Board(SIZE), [], 0
    points = [(SIZE - 1 - point // SIZE, point % SIZE) for point in range(POINT_COUNT)]
    for move_number in range(2 * POINT_COUNT):
        colour, sign = ("b", -1) if move_number % 2 == 0 else ("w", 1)
        policy, ownership = query_network(engine, int(rng.integers(8)))
        stones = np.array([{"b": -1, "w": 1, None: 0}[board.get(*point)] for point in points])
        is_dead = stones * ownership < 0
        if (is_dead & (stones == -sign)).any() and policy[:POINT_COUNT].any():
            policy[POINT_COUNT] = 0
        temperature = OPENING_TEMPERATURE if move_number < OPENING_MOVES else TEMPERATURE
        weights = policy ** (1 / temperature)
        move = int(rng.choice(POINT_COUNT + 1, p=weights / weights.sum()))
        if move == POINT_COUNT:
            pass_count += 1
            nodes.append(f";{colour.upper()}[]")
            engine.send_command(f"play {colour} pass")
        else:
            pass_count = 0
            nodes.append(f";{colour.upper()}[{chr(97 + move % SIZE)}{chr(97 + move // SIZE)}]")
            board.play(*points[move], colour)
            engine.send_command(f"play {colour} {common.format_vertex(points[move])}")
        if pass_count == 2 and not is_dead.any():
            margin = board.area_score() - KOMI
            result = f"{'B' if margin > 0 else 'W'}+{abs(margin)}"
            root = f"FF[4]GM[1]SZ[{SIZE}]KM[{KOMI}]RU[Chinese]PB[KataGo]PW[KataGo]RE[{result}]"
            return f"(;{root}{''.join(nodes)})\n"
        if pass_count == 2:
            break
    return None


def play_games(command: str, indices: range) -> dict[int, str | None]:
    engine = GtpClient(command)
    try:
        engine.send_command(f"boardsize {SIZE}")
        engine.send_command(f"komi {KOMI}")
        return {index: play_game(engine, index) for index in indices}
    finally:
        engine.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--katago", default="katago")
    parser.add_argument("--model", required=True)
    parser.add_argument("--config", required=True)
    parser.add_argument("--games", type=int, default=8000)
    parser.add_argument("--engines", type=int, default=2)
    parser.add_argument("--out", type=Path, default=Path("data/katago-9x9.sgf.xz"))
    args = parser.parse_args()
    command = shlex.join(
        [args.katago, "gtp", "-model", args.model, "-config", args.config, "-override-config", OVERRIDES]
    )
    index_shards = [range(start, args.games, args.engines) for start in range(args.engines)]
    games: dict[int, str | None] = {}
    with ThreadPoolExecutor(args.engines) as pool:
        for shard_games in pool.map(lambda indices: play_games(command, indices), index_shards):
            games |= shard_games
    valid_games = [game for _, game in sorted(games.items()) if game]
    args.out.write_bytes(lzma.compress("".join(valid_games).encode(), preset=9))
    print(f"kept {len(valid_games)} of {args.games} games")


if __name__ == "__main__":
    main()
