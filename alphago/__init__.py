"""AlphaGo: Silver et al., Nature 529, 484-489 (2016)."""
