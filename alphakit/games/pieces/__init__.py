"""Code shared by chess and shogi: move generation, check detection and repetition history."""
