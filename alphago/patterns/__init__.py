"""The rollout policy and the tree policy (Silver et al. 2016, Extended Data Table 4)."""
