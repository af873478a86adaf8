# The ablation studies, at the papers' sizes. Presets change their budgets; docs/ablations.md explains the keys.
ablation:
  # AlphaGo
  search_variants:
    title: The seven variants of the search, at equal time
    depends_on: &alphago {paths: [artifacts/ag_search], settings: go}
    player: artifacts/ag_search
    equal_time_to: rvp
    <<: &sequential {rounds: 4, margins: {elo: 50}}
    preconditions:
      - &value_is_fitted  # The paper made 53 passes.
        text: The value network made at least 15 passes over its training positions.
        stage: ag_value
        measure: samples_per_position
        at_least: 15
        claims: [rollouts-add, value-adds, rollouts-beat-value, value-beats-rollouts]
    arms: &variants
      rvp: {against: [vp, rp, rv, p]}
      vp: {play: {mixing: 0.0}, against: [rp]}
      rp: {play: {mixing: 1.0}}
      rv: {play: {priors: tree_policy}, against: [v]}
      v: {play: {priors: tree_policy, mixing: 0.0}, against: [r]}
      r: {play: {priors: tree_policy, mixing: 1.0}}
      p: {play: {simulations: 0}}
  deep_variants:
    title: The seven variants of the search, at equal simulations
    depends_on: *alphago
    player: artifacts/ag_search
    rounds: 4
    margins: {elo: 100}
    preconditions:
      - {<<: *value_is_fitted, claims: [deep-rollouts-add, deep-value-adds, deep-rollouts-beat-value, deep-value-beats-rollouts]}
    arms: *variants
  mixing:
    title: Mixing the value network with rollouts
    depends_on: *alphago
    player: artifacts/ag_search
    <<: *sequential
    preconditions: [{<<: *value_is_fitted, claims: [mix-beats-value, mix-beats-rollouts]}]
    arms:
      half: {play: {mixing: 0.5}, against: [value_only, quarter, three_quarters, rollouts_only]}
      value_only: {play: {mixing: 0.0}}
      quarter: {play: {mixing: 0.25}, share: 0.5}
      three_quarters: {play: {mixing: 0.75}, share: 0.5}
      rollouts_only: {play: {mixing: 1.0}}
  policy_networks:
    title: Filters and planes of the policy network
    depends_on: {paths: [artifacts/ag_search], settings: ag_sl}
    measures: [elo, prediction]
    train: ag_sl
    seeds: 6
    margins: {elo: 50, accuracy: 0.005}
    arms:  # A game without search is cheap, so those arms play more of them.
      base: {share: 2}
      narrow: {scale: {filters: 0.667}, share: 2, against: [base]}
      wide: {scale: {filters: 1.333}, share: 2, against: [base, narrow]}
      planes_4: {set: {planes: 4}, share: 2, against: [base, narrow, wide]}
      planes_20: {set: {planes: 20}, share: 2, against: [base, narrow, wide, planes_4]}
      base_search: {player: artifacts/ag_search, networks: {policy: base}}
      narrow_search: {player: artifacts/ag_search, networks: {policy: narrow}, against: [base_search]}
      wide_search: {player: artifacts/ag_search, networks: {policy: wide}, against: [base_search]}
      planes_4_search: {player: artifacts/ag_search, networks: {policy: planes_4}, against: [base_search]}
      planes_20_search: {player: artifacts/ag_search, networks: {policy: planes_20}, against: [base_search]}
  symmetries:
    title: Averaging the policy network over symmetries
    depends_on: {paths: [artifacts/ag_sl], settings: go}
    measures: [elo, prediction]
    player: artifacts/ag_sl
    opening_moves: 4
    rounds: 4
    margins: {elo: 15, accuracy: 0.005}  # The paper's effect is 16 Elo.
    arms:
      one: {play: {temperature: 0.0, symmetries: 1}, against: [two, four, eight]}
      two: {play: {temperature: 0.0, symmetries: 2}}
      four: {play: {temperature: 0.0, symmetries: 4}}
      eight: {play: {temperature: 0.0, symmetries: 8}}
  rl_policy:
    title: The RL policy against the SL policy
    depends_on: *alphago
    measures: [elo, prediction]
    <<: *sequential
    arms:
      sl: {player: artifacts/ag_sl}
      rl: {player: artifacts/ag_rl, against: [sl], above: 240.8}  # This lead is a score of 80%.
      sl_greedy: {player: artifacts/ag_sl, play: {temperature: 0.0}, against: [sl, rl]}
      rl_greedy: {player: artifacts/ag_rl, play: {temperature: 0.0}, against: [sl_greedy]}
      sl_priors: {player: artifacts/ag_search, networks: {policy: artifacts/ag_sl}}
      rl_priors: {player: artifacts/ag_search, networks: {policy: artifacts/ag_rl}, against: [sl_priors]}
  value_data:
    title: Value networks from whole games and from one position a game
    depends_on: {paths: [artifacts/ag_value_data], settings: ag_value}
    measures: [fit]
    train: ag_value
    seeds: 6
    margins: {overfit: 0.02, test_mse: 0.02}
    budget: {positions: 30000000}
    arms:
      one_a_game: {}
      all_of_a_game: {set: {whole_games: true}}
  value_by_move:
    title: The error of each evaluation, by move number
    depends_on: *alphago
    measures: [error_by_move]
    margins: {error: 0.015}
    preconditions: [{<<: *value_is_fitted, claims: [value-foretells]}]
    arms:
      value_network: {player: artifacts/ag_search, part: value_network}
      uniform: {player: artifacts/ag_search, part: uniform_rollouts}
      patterns: {player: artifacts/ag_search, part: rollout_policy}
      sl: {player: artifacts/ag_sl}
      rl: {player: artifacts/ag_rl}

  # AlphaGo Zero
  supervised:
    title: Self-play against supervised learning
    depends_on: &learns_beside_agz {paths: [artifacts/agz, artifacts/ingest], settings: agz}
    measures: [elo, prediction]
    train: agz
    seeds: 6
    margins: &trained_margins {elo: 100, accuracy: 0.005, value_mse: 0.02}
    preconditions:
      - text: The self-play arm played at least 20,000 games.
        arms: [self_play]
        measure: self_play_games
        at_least: 20000
        claims: [self-play-ends-ahead, self-play-foretells]
    arms:
      self_play: {}
      self_play_early: {player: self_play, checkpoint: 0.33}
      supervised:
        data: artifacts/ingest
        set: {value_weight: 0.01, training: &supervised {learning_rate: 0.1, drop_at: [0.25, 0.5, 0.75, 0.875]}}
      supervised_early: {player: supervised, checkpoint: 0.33}
      full_value_weight: {data: artifacts/ingest, set: {training: *supervised}}
      whole_run: {player: artifacts/agz}
  architectures:
    title: Dual or separate, residual or plain
    depends_on: *learns_beside_agz
    measures: [elo, prediction]
    train: agz
    seeds: 6
    margins: *trained_margins
    budget: {window_games: 2000000, checkpoints: 0, training: *supervised}
    arms:  # A plain tower has 11 blocks where the residual tower has 19.
      dual_res: {data: artifacts/agz}
      sep_res: {data: artifacts/agz, set: {network: {dual: false}}}
      dual_conv: {data: artifacts/agz, set: {network: {residual: false}}, scale: {network: {blocks: 0.58}}}
      sep_conv: {data: artifacts/agz, set: {network: {dual: false, residual: false}}, scale: {network: {blocks: 0.58}}}
  raw_network:
    title: The raw network against its search
    depends_on: &agz {paths: [artifacts/agz], settings: go}
    player: artifacts/agz
    <<: *sequential
    arms:
      raw: {play: {simulations: 1, reuse_tree: false, leaf_batch: 1, resign_below: -1.0}}
      sixteenth: {effort: 0.0625}
      quarter: {effort: 0.25}
      search: {}
  stability:
    title: What keeps self-play stable
    <<: &agz_runs
      depends_on: {paths: [artifacts/code/ablation], settings: agz}
      train: agz
      seeds: 6
      margins: {elo: 100}
    # The control has the two departures from the paper that the last two arms remove.
    budget: {search: {first_play: parent}, self_play: {no_pass_before: 220}}
    arms:
      base: {}
      short_window: {scale: {window_games: 0.1}}
      high_rate: {scale: {training: {learning_rate: 10}}}
      no_noise: {set: {self_play: {noise_weight: 0.0}}}
      no_pass_ban: {set: {self_play: {no_pass_before: 0}}}
      unvisited_loss: {set: {search: {first_play: loss}}}

  # AlphaZero
  gate_and_symmetries:
    title: The differences between AlphaGo Zero and AlphaZero
    <<: *agz_runs
    arms:
      both: {}
      gate: &no_symmetries {set: {augment: false, search: {symmetries: false}}}
      symmetries: {set: {gate: {enabled: false}}}
      neither: {set: {gate: {enabled: false}, augment: false, search: {symmetries: false}}}
      no_search_symmetries: {set: {search: {symmetries: false}}}
      no_tree_reuse: {set: {search: {reuse_tree: false}}}
      no_resignation: {set: {self_play: {resignation: {enabled: false}}}}
      every_difference:
        set:
          gate: {enabled: false}
          augment: false
          search: {symmetries: false, reuse_tree: false}
          self_play: {resignation: {enabled: false}}
  symmetries_9x9:
    title: The symmetries on 9x9
    <<: *agz_runs
    go: {size: 9, komi: 7.5}
    budget: {self_play: {noise_alpha: 0.134, sampled_moves: 10, no_pass_before: 60}}
    arms: {both: {}, gate: *no_symmetries}
  three_games:
    title: One set of settings for three games
    depends_on: {paths: [artifacts/code/ablation], settings: az}
    seeds: 6
    margins: {elo: 100}
    opening_moves: 4
    arms:
      go_untrained: {player: go, checkpoint: 0.0}
      go: {train: az@go}
      chess_untrained: {player: chess, checkpoint: 0.0}
      chess: {train: az@chess}
      shogi_untrained: {player: shogi, checkpoint: 0.0}
      shogi: {train: az@shogi}
  thinking_time:
    title: Strength against thinking time in chess
    depends_on: &chess {paths: [artifacts/az_chess], settings: chess}
    measures: [elo, time]
    game: chess
    player: artifacts/az_chess
    opening_moves: 4
    margins: {elo: 50}
    arms:  # Only arms of similar strength play, because a one-sided match says little about a rating.
      short: {effort: 0.0625, against: [medium, depth_2]}
      medium: {effort: 0.25, against: [long, depth_2]}
      long: {against: [depth_3]}
      depth_2: {player: "alphabeta:2", against: [depth_3]}
      depth_3: {player: "alphabeta:3", against: [depth_4]}
      depth_4: {player: "alphabeta:4", against: [depth_5]}
      depth_5: {player: "alphabeta:5"}

  # The search itself
  uct:
    title: UCT against P-UCT
    depends_on: *agz
    player: artifacts/agz
    <<: *sequential
    arms:
      puct: {}
      ucb1: {play: {ucb1_cp: 0.707}}
      greedy_ucb1: {play: {ucb1_cp: 0.1}}
      plain_uct: {player: uct}
  exploration:
    title: The exploration constant at small and large budgets
    depends_on: *agz
    player: artifacts/agz
    <<: *sequential
    arms:
      small_low: {effort: 0.0625, play: {c_puct: 0.4}}
      small_middle: {effort: 0.0625, play: {c_puct: 1.5}, against: [small_low]}
      small_high: {effort: 0.0625, play: {c_puct: 6.0}, against: [small_low, small_middle]}
      large_low: {play: {c_puct: 0.4}}
      large_middle: {play: {c_puct: 1.5}, against: [large_low]}
      large_high: {play: {c_puct: 6.0}, against: [large_low, large_middle]}
  minimax_go:
    title: MCTS against minimax in Go
    depends_on: {paths: [artifacts/code/ablation], settings: go}
    equal_time_to: minimax
    <<: *sequential
    arms:
      minimax: {player: "alphabeta:6"}
      mcts: {player: uct}
  minimax_chess:
    title: MCTS against minimax in chess
    depends_on: {paths: [artifacts/code/ablation], settings: chess}
    game: chess
    equal_time_to: minimax
    opening_moves: 4
    <<: *sequential
    arms:
      minimax: {player: "alphabeta:6"}
      mcts: {player: uct}

  # All three
  equal_simulations:
    title: The three systems at equal simulations
    depends_on: &all_three {paths: [artifacts/tournament], settings: go}
    <<: *sequential
    preconditions:
      - &equal_to_alphago
        text: AlphaGo Zero had between 0.8 and 1.25 times the training FLOPs of AlphaGo.
        arms: [alphago_zero, alphago]
        measure: flops
        at_least: 0.8
        at_most: 1.25
        claims: [zero-beats-alphago]
      - &equal_to_zero
        <<: *equal_to_alphago
        text: AlphaZero had between 0.8 and 1.25 times the training FLOPs of AlphaGo Zero.
        arms: [alphazero, alphago_zero]
        claims: [alphazero-beats-zero]
    arms: &three_systems
      alphago: {player: artifacts/ag_search}
      alphago_zero: {player: artifacts/agz}
      alphazero: {player: artifacts/az_go}
  equal_time:
    title: The three systems at equal time
    depends_on: *all_three
    equal_time_to: alphago_zero
    <<: *sequential
    preconditions:
      - {<<: *equal_to_alphago, claims: [zero-beats-alphago-on-time]}
      - {<<: *equal_to_zero, claims: [alphazero-beats-zero-on-time]}
    arms: *three_systems
  training_compute:
    title: Strength against training compute
    depends_on: *all_three
    <<: *sequential
    arms:  # The arms named middle and before_drop precede the first drop of the learning rate.
      sl_policy: {player: artifacts/ag_sl, against: [alphago, agz_middle, az_middle]}
      alphago: {player: artifacts/ag_search, against: [agz_before_drop, alphago_zero, alphazero]}
      agz_middle: {player: artifacts/agz, checkpoint: 0.3, against: [agz_before_drop, az_middle]}
      agz_before_drop: {player: artifacts/agz, checkpoint: 0.5, against: [alphago_zero]}
      alphago_zero: {player: artifacts/agz, against: [alphazero]}
      az_middle: {player: artifacts/az_go, checkpoint: 0.3, against: [az_before_drop]}
      az_before_drop: {player: artifacts/az_go, checkpoint: 0.4, against: [alphazero]}
      alphazero: {player: artifacts/az_go}

  # Methods from later work
  later_methods:
    title: What each later method adds
    <<: *agz_runs
    budget:
      gate: {enabled: false}
      network: {policy_head: convolutional}
      search: {algorithm: gumbel, gumbel_moves: 8, gumbel_scale: 0.5, proofs: true}
      root_value_weight: 0.5
      ownership_weight: 3.0
      training: {optimizer: adamw, learning_rate: 0.004}
    arms:
      modern: {}
      no_gumbel: {set: {search: {algorithm: puct}}}
      no_adamw: {set: {training: {optimizer: sgd, learning_rate: 0.01, weight_decay: 0.0002}}}
      no_ownership: {set: {ownership_weight: 0.0}}
      no_proofs: {set: {search: {proofs: false}}}
      no_root_value: {set: {root_value_weight: 0.0}}
      no_convolutional_head: {set: {network: {policy_head: paper}}}
      playout_caps: {set: {self_play: {fast_fraction: 0.5}}}

  # External engines, if they are installed
  outside_alphago:
    title: AlphaGo against outside programs
    depends_on: *alphago
    arms:
      gnugo_10: &gnugo_10
        player: "gtp:gnugo --mode gtp --level 10 --seed 1 --chinese-rules --capture-all-dead --positional-superko --never-resign"
        against: [ours]
      gnugo_1: &gnugo_1
        player: "gtp:gnugo --mode gtp --level 1 --seed 1 --chinese-rules --capture-all-dead --positional-superko --never-resign"
        against: [ours]
        share: 0.25
      katago: &katago
        player: "gtp:katago gtp -config data/katago-one-visit.cfg -model engines/katago-b6.bin.gz"
        against: [ours]
      ours: {player: artifacts/ag_search}
  outside_alphago_zero:
    title: AlphaGo Zero against outside programs
    depends_on: *agz
    arms: {gnugo_10: *gnugo_10, gnugo_1: *gnugo_1, katago: *katago, ours: {player: artifacts/agz}}
  outside_alphazero:
    title: AlphaZero against outside programs
    depends_on: {paths: [artifacts/az_go], settings: go}
    arms: {gnugo_10: *gnugo_10, gnugo_1: *gnugo_1, katago: *katago, ours: {player: artifacts/az_go}}
  outside_chess_and_shogi:
    title: AlphaZero against weakened chess and shogi engines
    depends_on: {paths: [artifacts/az_chess, artifacts/az_shogi], settings: chess}
    opening_moves: 4
    arms:
      stockfish: {player: "uci:stockfish,UCI_LimitStrength=true,UCI_Elo=1350,nodes=1000"}
      chess: {player: artifacts/az_chess}
      fairy_stockfish: {player: "usi:fairy-stockfish,Skill Level=-20,nodes=1000"}
      shogi: {player: artifacts/az_shogi}
