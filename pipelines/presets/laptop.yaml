# This preset takes hours on 2 cores, and no stage takes more than 90 minutes.
extends: quick
ag_rollout: {positions: 2000000}
ag_sl: {layers: 6, filters: 48, training: {steps: 10000}}
ag_rl: {games_per_step: 128, pool_every: 20, test_games: 1000, training: {steps: 120, learning_rate: 0.002, passes: 8}}
ag_value_data: {games: 200000}
ag_value:
  layers: 6
  filters: 48
  hidden: 64
  starts_from_policy: true
  training: {steps: 24000, warmup_steps: 500, weight_decay: 0.0001}
ag_search: {search: {simulations: 1600, expansion_threshold: 2}, test_games: 10}
agz:
  network: {blocks: 4, filters: 32, hidden: 64}
  search: {simulations: 48, c_puct: 0.8, first_play_reduction: 0.2}
  # With a low c_puct, a one-hot target teaches a weak network much faster than the visit counts do.
  temperature_games: 9216
  self_play: {games: 36864, parallel_games: 64}
  gate: {every: 160, games: 18}
  # The policy sharpens each time the replay buffer is replaced, so the buffer starts small.
  window_games: 4096
  window_fraction: 0.2
  checkpoints: 4
  training: {steps: 23040, batch_size: 256, warmup_steps: 160, drop_at: [0.5, 0.75, 0.9], drop_factor: 0.35}
az:
  go:
    # Without symmetries, the value head needs many games, so each game is cheap and gives only 40 samples.
    network: {blocks: 3, filters: 24, hidden: 64}
    self_play:
      games: 71680
      parallel_games: 64
      no_pass_before: 60
      resignation: {enabled: true, played_out: 0.2, min_games: 100}
    window_games: 768
    checkpoints: 4
    training: {steps: 22400, learning_rate: 0.05, warmup_steps: 200, drop_at: [0.5, 0.75, 0.9], drop_factor: 0.35}
  # Search with a barely trained network is weaker than with the uniform network, and most games are then drawn by
  # repetition. So the uniform network plays, at a tenth of the cost, until the value head has learnt material.
  chess: &pieces
    self_play: {games: 16384, games_per_iteration: 512, uniform_games: 12288}
    window_games: 12288
    checkpoints: 4
    training: {steps: 4096, learning_rate: 0.05, warmup_steps: 100, drop_at: [0.6, 0.9]}
  shogi: *pieces
tournament:
  openings: 12
  head_to_head_games: 3072
  simulations: 64
  uct_simulations: 1000
  chess: &round_robin {openings: 15, simulations: 64, uct_simulations: 100}
  shogi: *round_robin
report: {sample_games: 2}

every_study: {games: 100, rounds: 5, seeds: 6, simulations: 64, positions: 40000, rollouts: 100}
ablation:
  deep_variants: {games: 32, rounds: 4, simulations: 800}
  policy_networks:
    games: 432
    simulations: 32
    budget: {layers: 4, filters: 24, training: {steps: 3000, warmup_steps: 200}}
  symmetries: {games: 1000}
  value_data:
    budget:
      layers: 4
      filters: 32
      hidden: 64
      starts_from_policy: false
      positions: 20000
      training: {steps: 4000, warmup_steps: 200, weight_decay: 0.0}
  value_by_move: {positions: 2000, rollouts: 50}
  # Self-play arms use the network of agz in `quick`. At this preset's size, each arm and seed would take 90 minutes.
  supervised:
    games: 216
    simulations: 32
    budget: &short_run
      network: {blocks: 2, filters: 16, hidden: 32}
      search: {simulations: 32, c_puct: 1.5, first_play_reduction: 0.1}
      self_play: &short_play
        {games: 20480, games_per_iteration: 128, parallel_games: null, resignation: {played_out: 0.2, min_games: 50}}
      gate: {every: 200, games: 32}
      window_games: 768
      window_fraction: 1.0
      temperature_games: 0
      checkpoints: 3
      training: &short_training
        {steps: 10000, batch_size: 128, learning_rate: 0.06, warmup_steps: 100, drop_at: [0.7, 0.9], drop_factor: 0.3}
  architectures:
    games: 360
    simulations: 32
    budget: {network: {filters: 16}, window_games: 16384, training: {steps: 4000, batch_size: 128}}
  raw_network: {simulations: 256}
  stability: &on_7x7
    games: 400
    budget: &run_on_7x7
      <<: *short_run
      self_play: {<<: *short_play, games: 5120, no_pass_before: 36}
      checkpoints: 0
      training: {<<: *short_training, steps: 3000}
  gate_and_symmetries: *on_7x7
  symmetries_9x9:
    games: 400
    budget: {<<: *short_run, self_play: {<<: *short_play, games: 5120}, training: {<<: *short_training, steps: 4000}}
  later_methods:
    games: 400
    budget:
      <<: *run_on_7x7
      self_play: {<<: *short_play, games: 2560, no_pass_before: 36}
      training: {<<: *short_training, steps: 2560, learning_rate: 0.006}
  three_games:
    games: 432
    simulations: 32
    budget:
      self_play:
        games: 2048
        games_per_iteration: 64
        parallel_games: null
        resignation: {enabled: false, played_out: 0.1, min_games: 2500}
      window_games: 1024
      training: {steps: 1600}
  thinking_time: {games: 400, rounds: 1, simulations: 256}
  uct: {simulations: 200}
  exploration: {simulations: 256}
  # In the time of a shallower minimax, MCTS could barely visit each legal move once.
  minimax_go: {arms: {minimax: {player: "alphabeta:4"}}}
  minimax_chess: {arms: {minimax: {player: "alphabeta:5"}}}
  equal_time: {simulations: 200}
  training_compute:
    arms:
      agz_middle: {checkpoint: 0.25}
      agz_before_drop: {checkpoint: 0.5}
      az_middle: {checkpoint: 0.25}
      az_before_drop: {checkpoint: 0.5}
  # An external engine plays one game at a time, so the network's batch comes from one search.
  outside_alphago_zero: &outside {games: 208, simulations: 1600, arms: {ours: {play: {leaf_batch: 8}}}}
  outside_alphazero: *outside
  outside_alphago: {<<: *outside, arms: {ours: {play: {leaf_batch: 8}}, katago: {share: 0.25}}}
  outside_chess_and_shogi: {games: 100, simulations: 200}
