# An arm has a preset, a stage (agz or az.go) and a board size (7 or 9). Its other keys override the stage's
# section of params.yaml. `<<: *name` copies the arm that is marked `&name`. See docs/learning-speed.md.

# On 7x7, an arm takes one or two CPU-minutes.
base: &base
  preset: quick
  stage: agz
  size: 7
  gate.enabled: false
  checkpoints: 0
  window_games: 256
  self_play.games: 1536
  self_play.games_per_iteration: 64
  self_play.parallel_games: 32
  self_play.noise_alpha: 0.22
  self_play.sampled_moves: 6
  self_play.no_pass_before: 36
  training.steps: 2000
adamw: &adamw {<<: *base, training.optimizer: adamw, training.learning_rate: 0.006}
gumbel: &gumbel {<<: *adamw, search.algorithm: gumbel, search.gumbel_moves: 8, search.gumbel_scale: 0.5}
ownership: {<<: *gumbel, ownership_weight: 3.0}

# On 9x9, `modern` is scaled down to a few CPU-minutes, with the settings that suit so short a run.
modern_small:
  preset: modern
  stage: az.go
  size: 9
  checkpoints: 3
  network: {blocks: 2, filters: 16, hidden: 32, policy_head: paper}
  search.gumbel_scale: 0.5
  root_value_weight: 0.0
  window_games: 256
  window_fraction: 1.0
  self_play.games: 3456
  self_play.games_per_iteration: 64
  self_play.parallel_games: 32
  self_play.resignation.min_games: 50
  training: {steps: 3456, batch_size: 128, learning_rate: 0.006, warmup_steps: 100, drop_at: [0.6, 0.86]}
  training.drop_factor: 0.25
  training.weight_decay: 0.0001
modern_5e14:
  preset: modern
  stage: az.go
  size: 9
  network.filters: 32
  search.gumbel_scale: 0.15
  window_games: 1536
  window_fraction: 1.0
  self_play.games: 12032
  self_play.games_per_iteration: 128
  self_play.parallel_games: 64
  training.steps: 21056
  training.batch_size: 128
