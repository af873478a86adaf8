# This preset runs every stage with the smallest budget that exercises it. The players are barely trained.
extends: quick
chess: {max_moves: 160}
shogi: {max_moves: 160}
expert: {held_out: 0.01}
ag_rollout: {positions: 50000}
ag_sl: {layers: 2, filters: 16, training: {steps: 200, batch_size: 64, warmup_steps: 20}}
ag_rl: {games_per_step: 16, pool_every: 2, test_games: 20, training: {steps: 4, passes: 2}}
ag_value_data: {games: 1000}
ag_value: {layers: 2, filters: 16, hidden: 32, training: {steps: 300, batch_size: 64, warmup_steps: 20}}
ag_search: {search: {simulations: 32}, test_games: 4}
agz:
  network: {blocks: 1}
  search: {simulations: 16}
  self_play: {games: 128, games_per_iteration: 32, no_pass_before: 80, resignation: {min_games: 5}}
  gate: {every: 80, games: 8}
  window_games: 80
  checkpoints: 1
  training: {steps: 160, batch_size: 64, learning_rate: 0.03, warmup_steps: 40}
az:
  go:
    network: {blocks: 1}
    search: {simulations: 16, c_init: 0.75, c_base: 19652.0}
    self_play: {games: 128, games_per_iteration: 32}
    window_games: 80
    checkpoints: 1
    training: {steps: 160, batch_size: 64, learning_rate: 0.03, warmup_steps: 40}
  chess: &pieces
    network: {blocks: 0, filters: 8}
    self_play: {games: 64, games_per_iteration: 32, uniform_games: 32}
    training: {steps: 80, batch_size: 64, warmup_steps: 20}
  shogi: *pieces
tournament:
  openings: 1
  head_to_head_games: 4
  simulations: 16
  uct_simulations: 50
  chess: &round_robin {openings: 1, simulations: 16, uct_simulations: 8}
  shogi: *round_robin

every_study: {games: 2, rounds: 1, simulations: 4, positions: 200, rollouts: 1}
ablation:
  policy_networks: {budget: {layers: 1, training: {steps: 2, warmup_steps: 0}}}
  value_data: {budget: {layers: 1, training: {steps: 2}}}
  value_by_move: {positions: 100}
  supervised:
    budget: &short_run
      search: {simulations: 4}
      self_play: {games: 8, games_per_iteration: 8, uniform_games: 0}
      gate: {every: 6, games: 2}
      training: {steps: 6, batch_size: 16, warmup_steps: 3}
  architectures: {budget: {training: {steps: 10}}}
  symmetries_9x9: {budget: *short_run}
  later_methods: {budget: *short_run}
  stability: {budget: *short_run}
  gate_and_symmetries: {budget: *short_run}
  three_games: {budget: {<<: *short_run, network: {blocks: 0, filters: 8}}}
  minimax_go: &minimax {arms: {minimax: {player: "alphabeta:2"}}}
  minimax_chess: *minimax
  thinking_time: {arms: {depth_3: {player: "alphabeta:1"}, depth_4: {player: "alphabeta:2"}, depth_5: {player: "alphabeta:3"}}}
