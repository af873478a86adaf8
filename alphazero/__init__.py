"""AlphaZero: Silver et al., Science 362, 1140-1144 (2018). Only the differences from AlphaGo Zero."""
