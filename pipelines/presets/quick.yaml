# This preset produces a first report in 15 to 20 minutes on 2 cores.
extends: paper
go: {size: 9}
expert: {path: data/katago-9x9.sgf.xz, urls: [], held_out: 0.05}
ag_rollout: {positions: 1000000, learning_rate: 0.05}
ag_sl:
  layers: 5
  filters: 32
  checkpoints: 1
  training:
    {steps: 4000, batch_size: 128, learning_rate: 0.02, warmup_steps: 200, drop_at: [0.7, 0.9], drop_factor: 0.2, momentum: 0.9}
ag_rl:
  games_per_step: 64
  pool_every: 10
  checkpoints: 1
  test_games: 400
  training: {steps: 60, learning_rate: 0.002, passes: 4}
ag_value_data: {games: 16000, last_random_move: 101}
ag_value:
  layers: 4
  filters: 32
  hidden: 64
  training:
    {steps: 1500, batch_size: 128, learning_rate: 0.02, warmup_steps: 100, drop_at: [0.7, 0.9], drop_factor: 0.2, momentum: 0.9}
ag_search:
  # The paper's c_puct of 5 is for far larger searches.
  search: {simulations: 200, c_puct: 2.0, expansion_threshold: 1, leaf_batch: 1}
  test_games: 20
# Both Zero systems get the same network and number of games. The network is tiny so that there are many games:
# without symmetries, AlphaZero's value head overfits a few thousand games and its strength decreases.
agz:
  network: &network {blocks: 2, filters: 16, hidden: 32}
  search: {simulations: 32, c_puct: 1.5, first_play: parent, first_play_reduction: 0.1, leaf_batch: 1}
  self_play:
    games: 6400
    games_per_iteration: 128
    noise_alpha: 0.134
    sampled_moves: 10
    no_pass_before: 60
    resignation: {played_out: 0.2, min_games: 50}
  gate: {every: 200, games: 32}
  window_games: 512
  checkpoints: 3
  training: &training
    {steps: 5000, batch_size: 128, learning_rate: 0.06, warmup_steps: 100, drop_at: [0.7, 0.9], drop_factor: 0.3, passes: 1}
az:
  go:
    network: *network
    # A small search from an empty tree needs a low c_init. The low c_base raises the exploration of longer searches.
    search: {simulations: 32, c_init: 0.2, c_base: 3000.0, first_play: parent}
    self_play: {games: 6400, games_per_iteration: 128, uniform_games: 0, noise_alpha: 0.134, sampled_moves: 10, no_pass_before: 80}
    window_games: 512
    checkpoints: 3
    training: {<<: *training, steps: 2500}
  # Chess and shogi train for about a minute each, which only demonstrates the training loop.
  chess: &pieces
    network: {blocks: 1, filters: 16, hidden: 32}
    search: {simulations: 32, c_init: 0.75, first_play: parent}
    self_play: {games: 800, games_per_iteration: 256, uniform_games: 768, sampled_moves: 512}
    window_games: 800
    checkpoints: 1
    training: {<<: *training, steps: 240, learning_rate: 0.05, warmup_steps: 30}
  shogi: *pieces
tournament:
  openings: 4
  head_to_head_games: 64
  simulations: 32
  uct_simulations: 500
  alphabeta_depth: 2
  chess: &round_robin {openings: 4, simulations: 64, uct_simulations: 32, alphabeta_depth: 2}
  shogi: *round_robin
report: {sample_games: 1}

every_study: {games: 8, rounds: 2, seeds: 2, simulations: 32, positions: 5000, rollouts: 10}
ablation:
  deep_variants: {simulations: 64}
  policy_networks: {games: 16, simulations: 16, budget: {checkpoints: 0, layers: 3, training: {steps: 600, warmup_steps: 50}}}
  symmetries: {games: 100}
  rl_policy: {games: 32}
  value_data: {budget: {layers: 3, positions: 4000, training: {steps: 1000}}}
  value_by_move: {positions: 500}
  supervised:
    games: 16
    budget: &short_run
      self_play: &short_play {games: 768, games_per_iteration: 128}
      gate: {every: 150, games: 32}
      window_games: 384
      training: {steps: 300, warmup_steps: 50}
    arms:
      supervised: &supervised {set: {training: {learning_rate: 0.05, drop_at: [0.7, 0.9]}}}
      full_value_weight: *supervised
  architectures: {games: 16, budget: {window_games: 2048, training: {steps: 500, learning_rate: 0.05, drop_at: [0.7, 0.9]}}}
  raw_network: {simulations: 128}
  # Seeds differ far less on 7x7 than on 9x9, so the studies of self-play run there.
  stability: &on_7x7
    go: {size: 7, komi: 8.5}
    ladder: true
    games: 64
    budget:
      <<: *short_run
      self_play: {<<: *short_play, noise_alpha: 0.22, sampled_moves: 6, no_pass_before: 36}
      checkpoints: 0
  gate_and_symmetries: *on_7x7
  symmetries_9x9: {ladder: true, games: 64, budget: *short_run}
  later_methods: {<<: *on_7x7, arms: {no_adamw: {set: {training: {learning_rate: 0.06}}}}}
  three_games:
    games: 40
    budget:
      network: {blocks: 1, filters: 16, hidden: 32}
      search: {simulations: 32, c_init: 0.75, c_base: 19652.0}
      self_play: {games: 192, games_per_iteration: 32, uniform_games: 0, sampled_moves: 512}
      window_games: 192
      checkpoints: 1
      training: {steps: 150, batch_size: 128, learning_rate: 0.05, warmup_steps: 30, drop_at: [0.6, 0.9], drop_factor: 0.3}
  training_compute:
    arms: {agz_middle: &middle {checkpoint: 0.33}, az_middle: *middle, agz_before_drop: &late {checkpoint: 0.67}, az_before_drop: *late}
  thinking_time: {simulations: 128}
  uct: {simulations: 200}
  exploration: {simulations: 256}
  minimax_go: &minimax {games: 20, arms: {minimax: {player: "alphabeta:3"}}}
  minimax_chess: *minimax
  equal_simulations: {games: 20}
  equal_time: {games: 20, simulations: 200}
  outside_alphago: &outside {games: 8, simulations: 200}
  outside_alphago_zero: *outside
  outside_alphazero: *outside
