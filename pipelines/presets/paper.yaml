# This preset has every published size and budget. It needs a cluster: AlphaZero's Go run alone played 140 million games.
extends: studies

# The papers give no value for these, so they are our choices. Each entry matches whole parts of a dotted key.
not_published:
  - seed
  - expert
  - tournament
  - report
  - ablation
  - ablation_report
  - checkpoints
  - test_games
  - passes
  - ag_rollout.learning_rate
  - ag_rollout.min_count
  - ag_rl.training.learning_rate
  - ag_search.search.simulations
  - ag_search.search.leaf_batch
  - reply_probability
  - first_play_reduction
  - min_games
  - agz.search.c_puct
  - agz.search.virtual_loss
  - agz.search.resign_below
  - az.go.search.virtual_loss
  - az.go.gate.every
  - az.go.gate.games
  - az.chess.search.virtual_loss
  - az.chess.gate.every
  - az.chess.gate.games
  - az.shogi.search.virtual_loss
  - az.shogi.gate.every
  - az.shogi.gate.games
  - shogi.declaration

seed: 1
go: {size: 19, komi: 7.5}
chess: {max_moves: 512}
shogi: {max_moves: 512, declaration: true}

expert:
  path: data/own_games
  urls:
    - https://dl.u-go.net/gamerecords/KGS-2001-19-2298-.tar.bz2
    - https://dl.u-go.net/gamerecords/KGS-2002-19-3646-.tar.bz2
    - https://dl.u-go.net/gamerecords/KGS-2003-19-7582-.tar.bz2
    - https://dl.u-go.net/gamerecords/KGS-2004-19-12106-.tar.bz2
    - https://dl.u-go.net/gamerecords/KGS-2005-19-13941-.tar.bz2
    - https://dl.u-go.net/gamerecords/KGS-2006-19-10388-.tar.bz2
    - https://dl.u-go.net/gamerecords/KGS-2007-19-11644-.tar.bz2
    - https://dl.u-go.net/gamerecords/KGS-2008-19-14002-.tar.bz2
    - https://dl.u-go.net/gamerecords/KGS-2009-19-18837-.tar.bz2
    - https://dl.u-go.net/gamerecords/KGS-2010-19-17536-.tar.bz2
    - https://dl.u-go.net/gamerecords/KGS-2011-19-19099-.tar.bz2
    - https://dl.u-go.net/gamerecords/KGS-2012-19-13665-.tar.bz2
    - https://dl.u-go.net/gamerecords/KGS-2013-19-13783-.tar.bz2
    - https://dl.u-go.net/gamerecords/KGS-2014-19-13029-.tar.bz2
  held_out: 0.034
  terms: null
  keep: {min_rank: null, earliest: null, latest: null, max_handicap: null}

ag_rollout:
  positions: 8000000
  learning_rate: 0.02
  square_patterns: 69338
  diamond_patterns: 32207
  min_count: 3

ag_sl:
  layers: 12
  filters: 192
  planes: 48
  checkpoints: 3
  training:
    steps: 340000000
    batch_size: 16
    learning_rate: 0.003
    warmup_steps: 0
    drop_at: [0.2352941176, 0.4705882353, 0.7058823529, 0.9411764706]  # Every 80 million steps.
    drop_factor: 0.5
    momentum: 0.0
    weight_decay: 0.0
    passes: 1

ag_rl:
  baseline: zero
  games_per_step: 128
  pool_every: 500
  checkpoints: 3
  test_games: 1000
  training:
    steps: 10000
    learning_rate: 0.0003
    warmup_steps: 0
    drop_at: []
    drop_factor: 0.5
    momentum: 0.0
    weight_decay: 0.0
    passes: 32

ag_value_data: {games: 30000000, last_random_move: 450}

ag_value:
  layers: 12
  filters: 192
  hidden: 256
  training:
    steps: 50000000
    batch_size: 32
    learning_rate: 0.003
    warmup_steps: 0
    drop_at: []
    drop_factor: 0.5
    momentum: 0.0
    weight_decay: 0.0
    passes: 1

ag_search:
  search:
    simulations: 100000
    priors: network
    mixing: 0.5
    c_puct: 5.0
    prior_temperature: 0.67
    virtual_loss: 3
    expansion_threshold: 40
    leaf_batch: 8
    reply_probability: 0.9
    resign_below: -0.8
  test_games: 100

agz:
  network: {blocks: 19, filters: 256, hidden: 256, residual: true, dual: true}
  search:
    simulations: 1600
    c_puct: 2.5
    first_play: loss
    first_play_reduction: 0.2
    virtual_loss: 3
    leaf_batch: 8
    reuse_tree: true
    symmetries: true
    resign_below: -0.9
    ucb1_cp: 0.0
  self_play:
    games: 4900000
    games_per_iteration: 25000
    uniform_games: 0
    noise_alpha: 0.03
    noise_weight: 0.25
    sampled_moves: 30
    no_pass_before: 0
    resignation: {enabled: true, played_out: 0.1, false_positives: 0.05, min_games: 2500}
  gate: {enabled: true, every: 1000, games: 400, threshold: 0.55}
  window_games: 500000
  augment: true
  policy_target: visits
  value_weight: 1.0
  checkpoints: 10
  training:
    steps: 700000
    batch_size: 2048
    learning_rate: 0.01
    warmup_steps: 0
    drop_at: [0.5714285714, 0.8571428571]  # Steps 400,000 and 600,000.
    drop_factor: 0.1
    momentum: 0.9
    weight_decay: 0.0002
    passes: 4

az:
  go: &go
    network: {blocks: 19, filters: 256, hidden: 256, residual: true, dual: true}
    search:
      simulations: 800
      c_init: 1.25
      c_base: 19652.0
      first_play: loss
      first_play_reduction: 0.2
      virtual_loss: 3
      leaf_batch: 1
      reuse_tree: false
      symmetries: false
      resign_below: -0.9
      ucb1_cp: 0.0
    self_play: &self_play
      games: 140000000
      games_per_iteration: 200000  # Self-play receives new weights every 1,000 steps.
      uniform_games: 200000  # These games precede the first update of the weights.
      noise_alpha: 0.03
      noise_weight: 0.25
      sampled_moves: 30
      no_pass_before: 0
      resignation: {enabled: false, played_out: 0.1, false_positives: 0.05, min_games: 2500}
    gate: {enabled: false, every: 1000, games: 400, threshold: 0.55}
    window_games: 1000000
    augment: false
    policy_target: visits
    value_weight: 1.0
    checkpoints: 10
    training: &training
      steps: 700000
      batch_size: 4096
      learning_rate: 0.02
      warmup_steps: 0
      drop_at: [0.4285714286, 0.7142857143]  # Steps 300,000 and 500,000.
      drop_factor: 0.1
      momentum: 0.9
      weight_decay: 0.0001
      passes: 8
  chess: &chess
    <<: *go
    self_play: {<<: *self_play, games: 44000000, games_per_iteration: 62858, uniform_games: 62858, noise_alpha: 0.3}
    training:
      <<: *training
      learning_rate: 0.2
      drop_at: [0.1428571429, 0.4285714286, 0.7142857143]  # Steps 100,000, 300,000 and 500,000.
  shogi:
    <<: *chess
    self_play: {<<: *self_play, games: 24000000, games_per_iteration: 34286, uniform_games: 34286, noise_alpha: 0.15}

tournament:
  <<: &round_robin {openings: 20, opening_moves: 2, simulations: 1600, uct_simulations: 10000, alphabeta_depth: 3}
  head_to_head_games: 5120
  chess: &pieces {<<: *round_robin, opening_moves: 4, alphabeta_depth: 5}
  shogi: *pieces
report: {sample_games: 2}

every_study: {games: 400, simulations: 1600, positions: 100000, rollouts: 100}
