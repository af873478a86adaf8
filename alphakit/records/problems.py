"""Values of `problem` that the readers of several formats report."""

NOT_TEXT = "UTF-16 or not text; save it as UTF-8"
ILLEGAL_MOVE = "illegal move"
MOVE_NUMBER_MISMATCH = "move numbers disagree with the moves"
