"""Evaluate a position with the network of a shipped player, and then search it."""

import alphakit

player = alphakit.load_player("alphazero-chess")
board = player.new_board().play("f2f3", "e7e5", "g2g4")
print(board)

evaluation = player.evaluate(board)
print(f"The network's value for {board.to_play}: {evaluation.value:+.2f}")

for move in player.search(board, simulations=800).moves[:3]:
    print(f"{move.move}: {move.visits} visits, prior {move.prior:.1%}, value {move.value}, line {move.line}")
