# `alphakit plan --hardware h100` estimates about an hour for this preset, without its studies. It has not been run.
extends: laptop
ag_sl: {layers: 12, filters: 128, training: {steps: 20000, batch_size: 256, learning_rate: 0.01, warmup_steps: 1000}}
ag_rl: {games_per_step: 512, training: {learning_rate: 0.001}}
ag_value_data: {games: 600000}
ag_value: {layers: 12, filters: 128, hidden: 256, training: {steps: 24000, batch_size: 256, learning_rate: 0.01}}
ag_search: {search: {simulations: 800, leaf_batch: 16}}
# 4,096 parallel games give each of 8 ranks two batches of 256, so that one is searched while the other is evaluated.
agz:
  network: {blocks: 6, filters: 128, hidden: 256}
  self_play: {games: 61440, games_per_iteration: 2048, parallel_games: 4096, resignation: {min_games: 200}}
  gate: {every: 1000, games: 200}
  window_games: 6144
  training: {steps: 15000, batch_size: 1024, learning_rate: 0.02}
az:
  go:
    network: {blocks: 6, filters: 128, hidden: 256}
    self_play: {games: 51200, games_per_iteration: 2048, parallel_games: 4096, resignation: {enabled: false}}
    window_games: 12288
    training: {steps: 3000, batch_size: 1024, learning_rate: 0.02}
  chess: &pieces
    network: {blocks: 6, filters: 128, hidden: 256}
    self_play: {games: 40960, games_per_iteration: 2048, parallel_games: 4096}
    training: {steps: 5000, batch_size: 1024, learning_rate: 0.05, warmup_steps: 300}
  shogi: *pieces
tournament: {openings: 16, chess: {openings: 16}, shogi: {openings: 16}}

every_study: {simulations: 800}
ablation:
  policy_networks: {budget: {layers: 12, filters: 96, training: {steps: 10000, warmup_steps: 1000}}}
  value_data: {budget: {layers: 12, filters: 128, hidden: 256, positions: 200000, training: {steps: 20000, warmup_steps: 500}}}
  supervised:
    budget:
      network: {blocks: 4, filters: 64, hidden: 128}
      search: {simulations: 64}
      self_play: {games: 40960, games_per_iteration: 1024, parallel_games: 1024, no_pass_before: 50}
      gate: {every: 1000, games: 200}
      window_games: 5000
      training: {steps: 10000, batch_size: 512, warmup_steps: 300}
  architectures: {budget: {network: {filters: 128}, window_games: 160000, training: {steps: 20000, batch_size: 1024}}}
  three_games:
    budget:
      network: {blocks: 4, filters: 64, hidden: 128}
      self_play: {games: 40960, games_per_iteration: 1024, parallel_games: 1024, uniform_games: 0}
      window_games: 12288
      training: {steps: 5000, batch_size: 512, warmup_steps: 300}
