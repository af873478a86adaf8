"""AlphaGo Zero: Silver et al., Nature 550, 354-359 (2017)."""
