# This preset uses professional 19x19 games. ingest, ag_rollout and ag_sl run on a CPU; later stages need a GPU.
extends: laptop
go: {size: 19}
expert: {path: data/own_games, urls: ["https://homepages.cwi.nl/~aeb/go/games/games.tgz"]}
ag_rollout: {positions: 8000000, learning_rate: 0.02}
ag_sl:
  layers: 12
  filters: 32
  training:
    steps: 90000
    batch_size: 64
    learning_rate: 0.005
    warmup_steps: 500
    drop_at: [0.35, 0.49, 0.6, 0.69, 0.76, 0.82, 0.87, 0.91, 0.94, 0.96, 0.98]
    drop_factor: 0.7
ag_rl: {test_games: 400, training: {steps: 1000, learning_rate: 0.0003, passes: 64}}
ag_value_data: {games: 500000, last_random_move: 450}
ag_value: {layers: 7, filters: 48, hidden: 256, starts_from_policy: false, training: {steps: 40000, learning_rate: 0.01}}
agz:
  network: {blocks: 6, filters: 64, hidden: 256}
  search: {simulations: 200}
  self_play:
    {games: 102400, games_per_iteration: 1024, parallel_games: null, noise_alpha: 0.03, sampled_moves: 30, no_pass_before: 220}
  gate: {every: 1000, games: 200}
  window_games: 15000
  training: {steps: 100000, batch_size: 512, learning_rate: 0.02}
az:
  go:
    network: {blocks: 6, filters: 64, hidden: 256}
    search: {simulations: 200, c_init: 0.55, c_base: 19652.0}
    self_play:
      games: 102400
      games_per_iteration: 1024
      parallel_games: null
      noise_alpha: 0.03
      sampled_moves: 30
      no_pass_before: 360
      resignation: {enabled: false}
    window_games: 30000
    training: {steps: 10000, batch_size: 512, learning_rate: 0.02}
tournament: {openings: 10}
ablation:
  supervised: {budget: {self_play: {no_pass_before: 360}}}
