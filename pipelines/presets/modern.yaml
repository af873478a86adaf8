# This preset uses the later methods that help; see docs/later-methods.md. `az@go` takes almost 2 hours on 2 cores,
# and each other Zero stage 60 to 90 minutes on one.
extends: laptop
agz:
  network: &network {blocks: 4, filters: 32, hidden: 64, policy_head: convolutional}
  search:
    <<: &search {simulations: 32, algorithm: gumbel, gumbel_moves: 8, gumbel_scale: 0.15, proofs: true}
    c_puct: 1.1
  self_play: &self_play
    games: 12032
    games_per_iteration: 128
    parallel_games: 64
    no_pass_before: 60
    resignation: {enabled: true, played_out: 0.25, min_games: 50}
  gate: {every: 400, games: 64}
  window_games: 1536
  window_fraction: 1.0
  temperature_games: 0
  checkpoints: 5
  root_value_weight: 0.5
  ownership_weight: 3.0
  training: &training
    optimizer: adamw
    steps: 21056
    batch_size: 128
    learning_rate: 0.006
    weight_decay: 0.03
    drop_at: [0.4, 0.6, 0.75, 0.87, 0.95]
    drop_factor: 0.5
az:
  go:
    network: {<<: *network, filters: 48}
    search: {<<: *search, gumbel_scale: 0.2, c_init: 0.55, c_base: 19652.0, reuse_tree: true, symmetries: true}
    self_play: {<<: *self_play, games: 29696, games_per_iteration: 256, parallel_games: 128}
    window_games: 3072
    window_fraction: 0.15
    checkpoints: 5
    augment: true
    root_value_weight: 0.5
    ownership_weight: 3.0
    training: {<<: *training, steps: 23200, batch_size: 256, warmup_steps: 300}
  chess: &pieces
    network: {blocks: 4, filters: 24, hidden: 64}
    search: &pieces_search {<<: *search, simulations: 24, gumbel_moves: 12, gumbel_scale: 0.5}
    self_play: &pieces_self_play
      games: 12288
      games_per_iteration: 64
      parallel_games: 32
      uniform_games: 0
      sampled_moves: 30
      resignation: {enabled: true, played_out: 0.2, min_games: 30}
    window_games: 1024
    root_value_weight: 0.5
    training: &pieces_training {optimizer: adamw, steps: 16896, learning_rate: 0.004, drop_at: [0.7, 0.9]}
  shogi:
    <<: *pieces
    network: {blocks: 4, filters: 32, hidden: 64, policy_head: destination, planes: 45}
    search: {<<: *pieces_search, leaf_proofs: true}
    self_play: {<<: *pieces_self_play, games: 8192}
    window_games: 2048
    window_fraction: 0.3
    point_weight: 0.5
    training: {<<: *pieces_training, steps: 12288, drop_at: [0.6, 0.8, 0.93], drop_factor: 0.35}
ablation:
  training_compute:
    arms: {agz_middle: &middle {checkpoint: 0.2}, az_middle: *middle, agz_before_drop: &late {checkpoint: 0.4}, az_before_drop: *late}
  # These studies inherit AdamW, which needs a lower learning rate than the one that laptop gives them for SGD.
  stability: &adamw_rate {budget: {training: {learning_rate: 0.005}}}
  gate_and_symmetries: *adamw_rate
  symmetries_9x9: *adamw_rate
  three_games: *adamw_rate
  architectures: *adamw_rate
  supervised:
    <<: *adamw_rate
    arms: {supervised: &supervised {set: {training: {learning_rate: 0.005}}}, full_value_weight: *supervised}
