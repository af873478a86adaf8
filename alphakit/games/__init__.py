"""The game interface and the rules of each game."""
