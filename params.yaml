# Written by `alphakit preset quick`. Edit freely: docs/settings.md explains the rest.

seed: 1                         # Fixes every stage's random numbers.

go:                             # The board, for every Go stage.
  size: 9                       # Lines on the board. Paper: 19
  komi: 7.5                     # Points added to White's area.

chess:                          # The rules of chess.
  max_moves: 512                # A game is drawn after this many plies.

shogi:                          # The rules of shogi.
  max_moves: 512                # A game is drawn after this many plies.
  declaration: true             # An entering king wins as soon as it could declare under the 27-point rule.

expert:                         # The games that AlphaGo learns from.
  path: data/katago-9x9.sgf.xz  # One SGF file, archive or folder.
  urls: []                      # Downloads to read as well.
  held_out: 0.05                # Share of games for validation, and as many again for testing.
  terms:                        # The terms of your own games, for the cards of all that is made from them.
  keep:
    min_rank:                   # Both players must have this rank or more, such as 3d. null keeps all.
    earliest:                   # The first year, month or day to keep.
    latest:                     # The last one.
    max_handicap:               # Most handicap stones.

ag_rollout:                     # The rollout policy and the tree policy: linear softmaxes over patterns.
  positions: 1000000            # Expert positions to train on, with repeats if there are fewer. Paper: 8000000
  learning_rate: 0.05           # SGD step for one position; it falls linearly to zero.
  square_patterns: 69338        # Most 3x3 patterns to keep.
  diamond_patterns: 32207       # Most 12-point patterns to keep, as responses and again for the tree policy.
  min_count: 3                  # A pattern is kept only if experts played it this often.

ag_sl:                          # The SL policy network.
  layers: 5                     # Rectified convolutions: one 5x5, then 3x3. Paper: 12
  filters: 32                   # Filters in each. Paper: 192
  planes: 48                    # The network reads this many of the 48 planes.
  checkpoints: 1                # Players saved along the way, for the tournament.
  training:
    steps: 4000                 # Weight updates. Paper: 340000000
    learning_rate: 0.02         # Step size before the first drop. Paper: 0.003
    warmup_steps: 200           # The rate rises linearly over these first steps. Paper: 0
    drop_at:                    # Shares of the run at which the rate drops. Paper: [0.235, 0.471, 0.706, 0.941]
    - 0.7
    - 0.9
    drop_factor: 0.2            # Each drop multiplies the rate by this. Paper: 0.5
    momentum: 0.9               # SGD momentum. Paper: 0
    weight_decay: 0.0           # SGD's weight_decay: 2c for a penalty of c |theta|^2.
    passes: 1                   # Forward and backward passes that share one update, on each device; more save memory.
    optimizer: sgd              # adamw comes from later work: momentum is its beta1, and its weight_decay is decoupled.
    batch_size: 128             # Positions in one update, over all devices. Paper: 16

ag_rl:                          # The RL policy network.
  baseline: zero                # value_network makes this the second pass: see data/first_pass/README.md.
  games_per_step: 64            # n: games behind each update. Paper: 128
  pool_every: 10                # Steps between additions to the pool of opponents. Paper: 500
  checkpoints: 1                # Players saved along the way, for the tournament.
  test_games: 400               # Games against the SL policy at the end.
  training:
    steps: 60                   # Weight updates. Paper: 10000
    learning_rate: 0.002        # Step size before the first drop.
    warmup_steps: 0             # The rate rises linearly over these first steps.
    drop_at: []                 # Shares of the run at which the rate drops.
    drop_factor: 0.5            # Each drop multiplies the rate by this.
    momentum: 0.0               # SGD momentum.
    weight_decay: 0.0           # SGD's weight_decay: 2c for a penalty of c |theta|^2.
    passes: 4                   # Forward and backward passes that share one update, on each device; more save memory.
    optimizer: sgd              # adamw comes from later work: momentum is its beta1, and its weight_decay is decoupled.

ag_value_data:                  # Games for the value network, which gives one position each.
  games: 16000                  # Games to play; one in 20 is held out. Paper: 30000000
  last_random_move: 101         # The random move's number U is uniform from 1 to this. Paper: 450

ag_value:                       # The value network.
  layers: 4                     # Rectified convolutions: one 5x5, then 3x3. Paper: 12
  filters: 32                   # Filters in each. Paper: 192
  hidden: 64                    # Units in the fully connected layer. Paper: 256
  training:
    steps: 1500                 # Weight updates. Paper: 50000000
    learning_rate: 0.02         # Step size before the first drop. Paper: 0.003
    warmup_steps: 100           # The rate rises linearly over these first steps. Paper: 0
    drop_at:                    # Shares of the run at which the rate drops. Paper: []
    - 0.7
    - 0.9
    drop_factor: 0.2            # Each drop multiplies the rate by this. Paper: 0.5
    momentum: 0.9               # SGD momentum. Paper: 0
    weight_decay: 0.0           # SGD's weight_decay: 2c for a penalty of c |theta|^2.
    passes: 1                   # Forward and backward passes that share one update, on each device; more save memory.
    optimizer: sgd              # adamw comes from later work: momentum is its beta1, and its weight_decay is decoupled.
    batch_size: 128             # Positions in one update, over all devices. Paper: 32

ag_search:                      # The whole program.
  search:
    simulations: 200            # New simulations for each move; 0 plays the move with the highest prior.
    priors: network             # network: p_sigma replaces p_tau's priors. tree_policy: they stay.
    mixing: 0.5                 # lambda: 0 uses the value network alone, 1 rollouts alone.
    c_puct: 5.0                 # Exploration constant.
    prior_temperature: 0.67     # beta: the policy network's logits are divided by this.
    virtual_loss: 3             # n_vl: losses that a running simulation adds to its path.
    expansion_threshold: 1      # n_thr: an edge is expanded once it has more visits than this. Paper: 40
    leaf_batch: 1               # Simulations of one search that are in flight together.
    reply_probability: 0.9      # How often a rollout plays a reply that it finds in the cache.
    resign_below: -0.8          # Resign when every move's Q is below this; -1 never does.
  test_games: 20                # Games against its own raw policy network.

agz:                            # AlphaGo Zero.
  network:
    blocks: 2                   # Residual blocks after the first convolution. Paper: 19
    filters: 16                 # Filters in each convolution of the tower. Paper: 256
    hidden: 32                  # Units in the value head's fully connected layer. Paper: 256
    residual: true              # false makes each block one convolution, with no skip (Figure 4's conv).
    dual: true                  # false gives each head a tower of its own (Figure 4's sep).
    factory:                    # package.module:function that builds a network of your own. null builds the paper's.
  search:
    simulations: 32             # New simulations for each move. Paper: 1600
    first_play: parent          # Q of an unvisited edge. parent comes from later work. Paper: loss
    first_play_reduction: 0.2   # With parent: subtract this times the root of the visited moves' prior.
    virtual_loss: 3             # Losses that a waiting simulation adds to its path.
    leaf_batch: 1               # Leaves of one search that are evaluated together. Paper: 8
    reuse_tree: true            # Keep the subtree under the move played.
    symmetries: true            # Evaluate each leaf under a random rotation or reflection.
    resign_below: -0.9          # The finished player resigns below this value; -1 never does.
    ucb1_cp: 0.0                # Above 0, select as UCT does: by UCB1 with this constant, and no priors.
    c_puct: 1.5                 # Exploration constant, for values in [-1, 1].
  self_play:
    games: 5120                 # Games in the whole run. Paper: 4900000
    games_per_iteration: 256    # Games played by one network before training goes on. Paper: 25000
    uniform_games: 0            # Iterations that start within these first games use equal priors and values, not a network.
    noise_alpha: 0.134          # Dirichlet noise at the root. Paper: 0.03
    noise_weight: 0.25          # epsilon: the noise's share of the root's priors.
    sampled_moves: 10           # Moves drawn in proportion to visits; later ones are the most visited. Paper: 30
    no_pass_before: 80          # Ban on passing before this move. It comes from later work. Paper: 0
    resignation:
      enabled: true             # Resign in self-play, at a calibrated threshold.
      played_out: 0.1           # Share of games that never resign, and calibrate the threshold.
      false_positives: 0.05     # Fewer than this share of resignations may be wrong.
      min_games: 100            # Nobody resigns until this many games were played out; the latest 4 times as many are used.
  gate:
    enabled: true               # Only a network that beats the best one makes games.
    every: 200                  # Training steps between challenges. Paper: 1000
    games: 64                   # Games in each challenge. Paper: 400
    threshold: 0.55             # The challenger must score more than this.
  window_games: 1536            # Batches are drawn from this many of the latest games. Paper: 500000
  augment: true                 # Train on a random rotation or reflection of each position.
  policy_target: visits         # visits: N / sum of N at every move. temperature: one-hot after sampled_moves.
  value_weight: 1.0             # Weight of (z - v)^2 in the loss.
  checkpoints: 3                # Players saved along the way, the untrained one first.
  training:
    steps: 2000                 # Weight updates. Paper: 700000
    learning_rate: 0.03         # Step size before the first drop. Paper: 0.01
    warmup_steps: 100           # The rate rises linearly over these first steps. Paper: 0
    drop_at:                    # Shares of the run at which the rate drops. Paper: [0.571, 0.857]
    - 0.7
    - 0.9
    drop_factor: 0.3            # Each drop multiplies the rate by this. Paper: 0.1
    momentum: 0.9               # SGD momentum.
    weight_decay: 0.0002        # SGD's weight_decay: 2c for a penalty of c |theta|^2.
    passes: 1                   # Forward and backward passes that share one update, on each device; more save memory.
    optimizer: sgd              # adamw comes from later work: momentum is its beta1, and its weight_decay is decoupled.
    batch_size: 128             # Positions in one update, over all devices. Paper: 2048

az:                             # AlphaZero, for each game.
  go:
    network:
      blocks: 2                 # Residual blocks after the first convolution. Paper: 19
      filters: 16               # Filters in each convolution of the tower. Paper: 256
      hidden: 32                # Units in the value head's fully connected layer. Paper: 256
      residual: true            # false makes each block one convolution, with no skip (Figure 4's conv).
      dual: true                # false gives each head a tower of its own (Figure 4's sep).
      factory:                  # package.module:function that builds a network of your own. null builds the paper's.
    search:
      simulations: 32           # New simulations for each move. Paper: 800
      first_play: parent        # Q of an unvisited edge. parent comes from later work. Paper: loss
      first_play_reduction: 0.2 # With parent: subtract this times the root of the visited moves' prior.
      virtual_loss: 3           # Losses that a waiting simulation adds to its path.
      leaf_batch: 1             # Leaves of one search that are evaluated together.
      reuse_tree: false         # Keep the subtree under the move played.
      symmetries: false         # Evaluate each leaf under a random rotation or reflection.
      resign_below: -0.9        # The finished player resigns below this value; -1 never does.
      ucb1_cp: 0.0              # Above 0, select as UCT does: by UCB1 with this constant, and no priors.
      c_init: 0.75              # C(s) at the first visit, for values in [0, 1]. Paper: 1.25
      c_base: 19652.0           # Visits over which C(s) grows by ln 2.
    self_play:
      games: 5120               # Games in the whole run. Paper: 140000000
      games_per_iteration: 128  # Games played by one network before training goes on. Paper: 200000
      uniform_games: 0          # Iterations that start within these first games use equal priors and values, not a network. Paper: 200000
      noise_alpha: 0.134        # Dirichlet noise at the root. Paper: 0.03
      noise_weight: 0.25        # epsilon: the noise's share of the root's priors.
      sampled_moves: 10         # Moves drawn in proportion to visits; later ones are the most visited. Paper: 30
      no_pass_before: 80        # Ban on passing before this move. It comes from later work. Paper: 0
      resignation:
        enabled: false          # Resign in self-play, at a calibrated threshold.
        played_out: 0.1         # Share of games that never resign, and calibrate the threshold.
        false_positives: 0.05   # Fewer than this share of resignations may be wrong.
        min_games: 2500         # Nobody resigns until this many games were played out; the latest 4 times as many are used.
    gate:
      enabled: false            # Only a network that beats the best one makes games.
      every: 1000               # Training steps between challenges.
      games: 400                # Games in each challenge.
      threshold: 0.55           # The challenger must score more than this.
    window_games: 1536          # Batches are drawn from this many of the latest games. Paper: 1000000
    augment: false              # Train on a random rotation or reflection of each position.
    policy_target: visits       # visits: N / sum of N at every move. temperature: one-hot after sampled_moves.
    value_weight: 1.0           # Weight of (z - v)^2 in the loss.
    checkpoints: 3              # Players saved along the way, the untrained one first.
    training:
      steps: 2000               # Weight updates. Paper: 700000
      learning_rate: 0.03       # Step size before the first drop. Paper: 0.02
      warmup_steps: 100         # The rate rises linearly over these first steps. Paper: 0
      drop_at:                  # Shares of the run at which the rate drops. Paper: [0.429, 0.714]
      - 0.7
      - 0.9
      drop_factor: 0.3          # Each drop multiplies the rate by this. Paper: 0.1
      momentum: 0.9             # SGD momentum.
      weight_decay: 0.0001      # SGD's weight_decay: 2c for a penalty of c |theta|^2.
      passes: 1                 # Forward and backward passes that share one update, on each device; more save memory.
      optimizer: sgd            # adamw comes from later work: momentum is its beta1, and its weight_decay is decoupled.
      batch_size: 128           # Positions in one update, over all devices. Paper: 4096
  chess:
    network:
      blocks: 1                 # Residual blocks after the first convolution. Paper: 19
      filters: 16               # Filters in each convolution of the tower. Paper: 256
      hidden: 32                # Units in the value head's fully connected layer. Paper: 256
      residual: true            # false makes each block one convolution, with no skip (Figure 4's conv).
      dual: true                # false gives each head a tower of its own (Figure 4's sep).
      factory:                  # package.module:function that builds a network of your own. null builds the paper's.
    search:
      simulations: 32           # New simulations for each move. Paper: 800
      first_play: parent        # Q of an unvisited edge. parent comes from later work. Paper: loss
      first_play_reduction: 0.2 # With parent: subtract this times the root of the visited moves' prior.
      virtual_loss: 3           # Losses that a waiting simulation adds to its path.
      leaf_batch: 1             # Leaves of one search that are evaluated together.
      reuse_tree: false         # Keep the subtree under the move played.
      symmetries: false         # Evaluate each leaf under a random rotation or reflection.
      resign_below: -0.9        # The finished player resigns below this value; -1 never does.
      ucb1_cp: 0.0              # Above 0, select as UCT does: by UCB1 with this constant, and no priors.
      c_init: 0.75              # C(s) at the first visit, for values in [0, 1]. Paper: 1.25
      c_base: 19652.0           # Visits over which C(s) grows by ln 2.
    self_play:
      games: 800                # Games in the whole run. Paper: 44000000
      games_per_iteration: 256  # Games played by one network before training goes on. Paper: 62858
      uniform_games: 768        # Iterations that start within these first games use equal priors and values, not a network. Paper: 62858
      noise_alpha: 0.3          # Dirichlet noise at the root.
      noise_weight: 0.25        # epsilon: the noise's share of the root's priors.
      sampled_moves: 512        # Moves drawn in proportion to visits; later ones are the most visited. Paper: 30
      no_pass_before: 0         # Ban on passing before this move. It comes from later work.
      resignation:
        enabled: false          # Resign in self-play, at a calibrated threshold.
        played_out: 0.1         # Share of games that never resign, and calibrate the threshold.
        false_positives: 0.05   # Fewer than this share of resignations may be wrong.
        min_games: 2500         # Nobody resigns until this many games were played out; the latest 4 times as many are used.
    gate:
      enabled: false            # Only a network that beats the best one makes games.
      every: 1000               # Training steps between challenges.
      games: 400                # Games in each challenge.
      threshold: 0.55           # The challenger must score more than this.
    window_games: 800           # Batches are drawn from this many of the latest games. Paper: 1000000
    augment: false              # Train on a random rotation or reflection of each position.
    policy_target: visits       # visits: N / sum of N at every move. temperature: one-hot after sampled_moves.
    value_weight: 1.0           # Weight of (z - v)^2 in the loss.
    checkpoints: 1              # Players saved along the way, the untrained one first.
    training:
      steps: 240                # Weight updates. Paper: 700000
      learning_rate: 0.05       # Step size before the first drop. Paper: 0.2
      warmup_steps: 30          # The rate rises linearly over these first steps. Paper: 0
      drop_at:                  # Shares of the run at which the rate drops. Paper: [0.143, 0.429, 0.714]
      - 0.7
      - 0.9
      drop_factor: 0.3          # Each drop multiplies the rate by this. Paper: 0.1
      momentum: 0.9             # SGD momentum.
      weight_decay: 0.0001      # SGD's weight_decay: 2c for a penalty of c |theta|^2.
      passes: 1                 # Forward and backward passes that share one update, on each device; more save memory.
      optimizer: sgd            # adamw comes from later work: momentum is its beta1, and its weight_decay is decoupled.
      batch_size: 128           # Positions in one update, over all devices. Paper: 4096
  shogi:
    network:
      blocks: 1                 # Residual blocks after the first convolution. Paper: 19
      filters: 16               # Filters in each convolution of the tower. Paper: 256
      hidden: 32                # Units in the value head's fully connected layer. Paper: 256
      residual: true            # false makes each block one convolution, with no skip (Figure 4's conv).
      dual: true                # false gives each head a tower of its own (Figure 4's sep).
      factory:                  # package.module:function that builds a network of your own. null builds the paper's.
    search:
      simulations: 32           # New simulations for each move. Paper: 800
      first_play: parent        # Q of an unvisited edge. parent comes from later work. Paper: loss
      first_play_reduction: 0.2 # With parent: subtract this times the root of the visited moves' prior.
      virtual_loss: 3           # Losses that a waiting simulation adds to its path.
      leaf_batch: 1             # Leaves of one search that are evaluated together.
      reuse_tree: false         # Keep the subtree under the move played.
      symmetries: false         # Evaluate each leaf under a random rotation or reflection.
      resign_below: -0.9        # The finished player resigns below this value; -1 never does.
      ucb1_cp: 0.0              # Above 0, select as UCT does: by UCB1 with this constant, and no priors.
      c_init: 0.75              # C(s) at the first visit, for values in [0, 1]. Paper: 1.25
      c_base: 19652.0           # Visits over which C(s) grows by ln 2.
    self_play:
      games: 800                # Games in the whole run. Paper: 24000000
      games_per_iteration: 256  # Games played by one network before training goes on. Paper: 34286
      uniform_games: 768        # Iterations that start within these first games use equal priors and values, not a network. Paper: 34286
      noise_alpha: 0.15         # Dirichlet noise at the root.
      noise_weight: 0.25        # epsilon: the noise's share of the root's priors.
      sampled_moves: 512        # Moves drawn in proportion to visits; later ones are the most visited. Paper: 30
      no_pass_before: 0         # Ban on passing before this move. It comes from later work.
      resignation:
        enabled: false          # Resign in self-play, at a calibrated threshold.
        played_out: 0.1         # Share of games that never resign, and calibrate the threshold.
        false_positives: 0.05   # Fewer than this share of resignations may be wrong.
        min_games: 2500         # Nobody resigns until this many games were played out; the latest 4 times as many are used.
    gate:
      enabled: false            # Only a network that beats the best one makes games.
      every: 1000               # Training steps between challenges.
      games: 400                # Games in each challenge.
      threshold: 0.55           # The challenger must score more than this.
    window_games: 800           # Batches are drawn from this many of the latest games. Paper: 1000000
    augment: false              # Train on a random rotation or reflection of each position.
    policy_target: visits       # visits: N / sum of N at every move. temperature: one-hot after sampled_moves.
    value_weight: 1.0           # Weight of (z - v)^2 in the loss.
    checkpoints: 1              # Players saved along the way, the untrained one first.
    training:
      steps: 240                # Weight updates. Paper: 700000
      learning_rate: 0.05       # Step size before the first drop. Paper: 0.2
      warmup_steps: 30          # The rate rises linearly over these first steps. Paper: 0
      drop_at:                  # Shares of the run at which the rate drops. Paper: [0.143, 0.429, 0.714]
      - 0.7
      - 0.9
      drop_factor: 0.3          # Each drop multiplies the rate by this. Paper: 0.1
      momentum: 0.9             # SGD momentum.
      weight_decay: 0.0001      # SGD's weight_decay: 2c for a penalty of c |theta|^2.
      passes: 1                 # Forward and backward passes that share one update, on each device; more save memory.
      optimizer: sgd            # adamw comes from later work: momentum is its beta1, and its weight_decay is decoupled.
      batch_size: 128           # Positions in one update, over all devices. Paper: 4096

tournament:                     # A round robin of fresh games for each game. The first settings are Go's.
  openings: 4                   # Openings for each pair of players; each is played from both sides.
  opening_moves: 2              # Uniformly random moves in an opening.
  simulations: 32               # For every trained player that searches.
  uct_simulations: 500          # For the plain UCT baseline.
  alphabeta_depth: 2            # For the alpha-beta baseline.
  chess:
    openings: 4                 # Openings for each pair of players; each is played from both sides.
    opening_moves: 4            # Uniformly random moves in an opening.
    simulations: 64             # For every trained player that searches.
    uct_simulations: 32         # For the plain UCT baseline.
    alphabeta_depth: 2          # For the alpha-beta baseline.
  shogi:
    openings: 4                 # Openings for each pair of players; each is played from both sides.
    opening_moves: 4            # Uniformly random moves in an opening.
    simulations: 64             # For every trained player that searches.
    uct_simulations: 32         # For the plain UCT baseline.
    alphabeta_depth: 2          # For the alpha-beta baseline.

report:                         # The comparison page.
  sample_games: 1               # Games to show for each pair of systems.

ablation:                       # The studies, a stage each: see docs/ablations.md.
  search_variants:
    title: The seven variants of the search
    depends_on: {paths: [artifacts/ag_search], settings: go}
    player: artifacts/ag_search
    simulations: 32
    equal_time_to: rvp
    games: 16
    arms:
      rvp: {}
      vp: {play: {mixing: 0.0}}
      rp: {play: {mixing: 1.0}}
      rv: {play: {priors: tree_policy}}
      v: {play: {priors: tree_policy, mixing: 0.0}}
      r: {play: {priors: tree_policy, mixing: 1.0}}
      p: {play: {simulations: 0}}
  mixing:
    title: Mixing the value network with rollouts
    depends_on: {paths: [artifacts/ag_search], settings: go}
    player: artifacts/ag_search
    simulations: 32
    games: 16
    arms:
      half: {play: {mixing: 0.5}}
      value_only: {play: {mixing: 0.0}}
      quarter: {play: {mixing: 0.25}}
      three_quarters: {play: {mixing: 0.75}}
      rollouts_only: {play: {mixing: 1.0}}
  policy_networks:
    title: Filters and planes of the policy network
    depends_on: {paths: [artifacts/ag_search], settings: ag_sl}
    measures:
    - elo
    - prediction
    train: ag_sl
    budget:
      checkpoints: 0
      layers: 3
      training: {steps: 600, warmup_steps: 50}
    seeds: 2
    simulations: 16
    games: 16
    positions: 5000
    arms:
      base: {}
      narrow: {scale: {filters: 0.667}, against: [base]}
      wide: {scale: {filters: 1.333}, against: [base, narrow]}
      planes_4: {set: {planes: 4}, against: [base, narrow, wide]}
      planes_20: {set: {planes: 20}, against: [base, narrow, wide, planes_4]}
      base_search: {player: artifacts/ag_search, networks: {policy: base}}
      narrow_search:
        player: artifacts/ag_search
        networks: {policy: narrow}
        against:
        - base_search
      wide_search:
        player: artifacts/ag_search
        networks: {policy: wide}
        against:
        - base_search
        - narrow_search
      planes_4_search:
        player: artifacts/ag_search
        networks: {policy: planes_4}
        against:
        - base_search
        - narrow_search
        - wide_search
      planes_20_search:
        player: artifacts/ag_search
        networks: {policy: planes_20}
        against:
        - base_search
        - narrow_search
        - wide_search
        - planes_4_search
  symmetries:
    title: Averaging the policy network over symmetries
    depends_on: {paths: [artifacts/ag_sl], settings: go}
    measures:
    - elo
    - prediction
    player: artifacts/ag_sl
    simulations: 32
    games: 100
    opening_moves: 4
    positions: 5000
    arms:
      one: {play: {temperature: 0.0, symmetries: 1}}
      two: {play: {temperature: 0.0, symmetries: 2}}
      four: {play: {temperature: 0.0, symmetries: 4}}
      eight: {play: {temperature: 0.0, symmetries: 8}}
  rl_policy:
    title: The RL policy against the SL policy
    depends_on: {paths: [artifacts/ag_search], settings: go}
    measures:
    - elo
    - prediction
    simulations: 32
    games: 60
    positions: 5000
    arms:
      sl: {player: artifacts/ag_sl}
      rl: {player: artifacts/ag_rl, against: [sl]}
      sl_priors:
        player: artifacts/ag_search
        networks: {policy: artifacts/ag_sl}
      rl_priors:
        player: artifacts/ag_search
        networks: {policy: artifacts/ag_rl}
        against:
        - sl_priors
  value_data:
    title: Value networks from whole games and from one position a game
    depends_on: {paths: [artifacts/ag_value_data], settings: ag_value}
    measures:
    - fit
    train: ag_value
    budget: {layers: 3, training: {steps: 1000}}
    seeds: 2
    positions: 5000
    arms:
      one_a_game: {}
      whole_games: {data: artifacts/ingest}
  value_by_move:
    title: The error of each evaluation, by move number
    depends_on: {paths: [artifacts/ag_search], settings: go}
    measures:
    - error_by_move
    positions: 500
    rollouts: 10
    arms:
      value_network: {player: artifacts/ag_search, part: value_network}
      uniform: {player: artifacts/ag_search, part: uniform_rollouts}
      patterns: {player: artifacts/ag_search, part: rollout_policy}
      sl: {player: artifacts/ag_sl}
      rl: {player: artifacts/ag_rl}
  supervised:
    title: Self-play against supervised learning
    depends_on: {paths: [artifacts/agz, artifacts/ingest], settings: agz}
    measures:
    - elo
    - prediction
    train: agz
    budget:
      self_play: {games: 768, games_per_iteration: 128}
      gate: {every: 150, games: 32}
      window_games: 384
      training: {steps: 300, warmup_steps: 50}
    seeds: 2
    simulations: 32
    games: 16
    positions: 5000
    arms:
      self_play: {}
      self_play_early: {player: self_play, checkpoint: 0.33}
      supervised:
        data: artifacts/ingest
        set:
          value_weight: 0.01
          training: {learning_rate: 0.05, drop_at: [0.7, 0.9]}
      supervised_early: {player: supervised, checkpoint: 0.33}
      full_value_weight:
        data: artifacts/ingest
        set: {training: {learning_rate: 0.05, drop_at: [0.7, 0.9]}}
      whole_run: {player: artifacts/agz}
  architectures:
    title: Dual or separate, residual or plain
    depends_on: {paths: [artifacts/agz, artifacts/ingest], settings: agz}
    measures:
    - elo
    - prediction
    train: agz
    budget:
      window_games: 2048
      checkpoints: 0
      training: {learning_rate: 0.05, drop_at: [0.7, 0.9], steps: 500}
    seeds: 2
    simulations: 32
    games: 16
    positions: 5000
    arms:
      dual_res: {data: artifacts/agz}
      sep_res: {data: artifacts/agz, set: {network: {dual: false}}}
      dual_conv:
        data: artifacts/agz
        set: {network: {residual: false}}
        scale: {network: {blocks: 0.58}}
      sep_conv:
        data: artifacts/agz
        set: {network: {dual: false, residual: false}}
        scale: {network: {blocks: 0.58}}
  raw_network:
    title: The raw network against its search
    depends_on: {paths: [artifacts/agz], settings: go}
    player: artifacts/agz
    simulations: 128
    games: 16
    arms:
      raw:
        play:
          simulations: 1
          reuse_tree: false
          leaf_batch: 1
          resign_below: -1.0
      sixteenth: {effort: 0.0625}
      quarter: {effort: 0.25}
      search: {}
  stability:
    title: What keeps self-play stable
    depends_on: {paths: [artifacts/code/ablation], settings: agz}
    train: agz
    budget:
      self_play: {games: 768, games_per_iteration: 128}
      gate: {every: 150, games: 32}
      window_games: 384
      training: {steps: 300, warmup_steps: 50}
    seeds: 2
    simulations: 32
    games: 16
    arms:
      base: {}
      short_window: {scale: {window_games: 0.1}}
      high_rate: {scale: {training: {learning_rate: 10}}}
      no_noise: {set: {self_play: {noise_weight: 0.0}}}
      no_pass_ban: {set: {self_play: {no_pass_before: 0}}}
      first_play_loss: {set: {search: {first_play: loss, c_puct: 2.5}}}
  gate_and_symmetries:
    title: The gate and the symmetries
    depends_on: {paths: [artifacts/code/ablation], settings: az.go}
    train: az@go
    budget:
      self_play: {games: 768, games_per_iteration: 128}
      gate: {every: 150, games: 32}
      window_games: 384
      training: {steps: 300, warmup_steps: 50}
    seeds: 2
    simulations: 32
    games: 16
    arms:
      neither: {}
      gate: {set: {gate: {enabled: true}}}
      symmetries: {set: {augment: true, search: {symmetries: true}}}
      both:
        set: {gate: {enabled: true}, augment: true, search: {symmetries: true}}
  three_games:
    title: One set of settings for three games
    depends_on: {paths: [artifacts/code/ablation], settings: az}
    budget:
      network: {blocks: 1, filters: 16, hidden: 32}
      search: {simulations: 32, c_init: 0.75}
      self_play:
        games: 544
        games_per_iteration: 256
        uniform_games: 512
        sampled_moves: 512
      window_games: 544
      checkpoints: 1
      training:
        steps: 150
        batch_size: 128
        learning_rate: 0.05
        warmup_steps: 30
        drop_at:
        - 0.6
        - 0.9
        drop_factor: 0.3
    seeds: 2
    simulations: 32
    games: 40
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
    depends_on: {paths: [artifacts/az_chess], settings: chess}
    measures:
    - elo
    - time
    game: chess
    player: artifacts/az_chess
    simulations: 128
    games: 16
    opening_moves: 4
    arms:
      short: {effort: 0.0625}
      medium: {effort: 0.25}
      long: {}
      depth_1:
        player: alphabeta:1
      depth_2:
        player: alphabeta:2
      depth_3:
        player: alphabeta:3
      depth_4:
        player: alphabeta:4
  uct:
    title: UCT against P-UCT
    depends_on: {paths: [artifacts/agz], settings: go}
    player: artifacts/agz
    simulations: 200
    games: 16
    arms:
      puct: {}
      ucb1: {play: {ucb1_cp: 0.707}}
      greedy_ucb1: {play: {ucb1_cp: 0.1}}
      plain_uct: {player: uct}
  exploration:
    title: The exploration constant at small and large budgets
    depends_on: {paths: [artifacts/agz], settings: go}
    player: artifacts/agz
    simulations: 256
    games: 16
    arms:
      small_low: {play: {c_puct: 0.4}, effort: 0.0625}
      small_middle: {play: {c_puct: 1.5}, effort: 0.0625, against: [small_low]}
      small_high:
        play: {c_puct: 6.0}
        effort: 0.0625
        against:
        - small_low
        - small_middle
      large_low: {play: {c_puct: 0.4}}
      large_middle: {play: {c_puct: 1.5}, against: [large_low]}
      large_high: {play: {c_puct: 6.0}, against: [large_low, large_middle]}
  minimax_go:
    title: MCTS against minimax in Go
    depends_on: {paths: [artifacts/code/ablation], settings: go}
    simulations: 32
    equal_time_to: minimax
    games: 40
    arms:
      minimax:
        player: alphabeta:3
      mcts: {player: uct}
  minimax_chess:
    title: MCTS against minimax in chess
    depends_on: {paths: [artifacts/code/ablation], settings: chess}
    game: chess
    simulations: 32
    equal_time_to: minimax
    games: 40
    opening_moves: 4
    arms:
      minimax:
        player: alphabeta:3
      mcts: {player: uct}
  equal_simulations:
    title: The three systems at equal simulations
    depends_on: {paths: [artifacts/tournament], settings: go}
    simulations: 32
    games: 40
    arms:
      alphago: {player: artifacts/ag_search}
      alphago_zero: {player: artifacts/agz}
      alphazero: {player: artifacts/az_go}
  equal_time:
    title: The three systems at equal time
    depends_on: {paths: [artifacts/tournament], settings: go}
    simulations: 200
    equal_time_to: alphago_zero
    games: 40
    arms:
      alphago: {player: artifacts/ag_search}
      alphago_zero: {player: artifacts/agz}
      alphazero: {player: artifacts/az_go}
  training_compute:
    title: Strength against training compute
    depends_on: {paths: [artifacts/tournament], settings: go}
    simulations: 32
    games: 16
    arms:
      sl_policy: {player: artifacts/ag_sl}
      alphago: {player: artifacts/ag_search}
      agz_early: {player: artifacts/agz, checkpoint: 0.25}
      agz_late: {player: artifacts/agz, checkpoint: 0.65}
      alphago_zero: {player: artifacts/agz}
      az_early: {player: artifacts/az_go, checkpoint: 0.25}
      az_late: {player: artifacts/az_go, checkpoint: 0.65}
      alphazero: {player: artifacts/az_go}
  outside_alphago:
    title: AlphaGo against outside programs
    depends_on: {paths: [artifacts/ag_search], settings: go}
    simulations: 200
    games: 8
    arms:
      gnugo_10:
        player: gtp:gnugo --mode gtp --level 10 --seed 1 --chinese-rules 
          --capture-all-dead --positional-superko --never-resign
        against:
        - ours
      gnugo_1:
        player: gtp:gnugo --mode gtp --level 1 --seed 1 --chinese-rules 
          --capture-all-dead --positional-superko --never-resign
        against:
        - ours
        share: 0.25
      katago:
        player: gtp:katago gtp -config data/katago-one-visit.cfg -model 
          engines/katago-b6.bin.gz
        against:
        - ours
      ours: {player: artifacts/ag_search}
  outside_alphago_zero:
    title: AlphaGo Zero against outside programs
    depends_on: {paths: [artifacts/agz], settings: go}
    simulations: 200
    games: 8
    arms:
      gnugo_10:
        player: gtp:gnugo --mode gtp --level 10 --seed 1 --chinese-rules 
          --capture-all-dead --positional-superko --never-resign
        against:
        - ours
      gnugo_1:
        player: gtp:gnugo --mode gtp --level 1 --seed 1 --chinese-rules 
          --capture-all-dead --positional-superko --never-resign
        against:
        - ours
        share: 0.25
      katago:
        player: gtp:katago gtp -config data/katago-one-visit.cfg -model 
          engines/katago-b6.bin.gz
        against:
        - ours
      ours: {player: artifacts/agz}
  outside_alphazero:
    title: AlphaZero against outside programs
    depends_on: {paths: [artifacts/az_go], settings: go}
    simulations: 200
    games: 8
    arms:
      gnugo_10:
        player: gtp:gnugo --mode gtp --level 10 --seed 1 --chinese-rules 
          --capture-all-dead --positional-superko --never-resign
        against:
        - ours
      gnugo_1:
        player: gtp:gnugo --mode gtp --level 1 --seed 1 --chinese-rules 
          --capture-all-dead --positional-superko --never-resign
        against:
        - ours
        share: 0.25
      katago:
        player: gtp:katago gtp -config data/katago-one-visit.cfg -model 
          engines/katago-b6.bin.gz
        against:
        - ours
      ours: {player: artifacts/az_go}
  outside_chess_and_shogi:
    title: AlphaZero against weakened chess and shogi engines
    depends_on:
      paths:
      - artifacts/az_chess
      - artifacts/az_shogi
      settings: chess
    simulations: 32
    games: 16
    opening_moves: 4
    arms:
      stockfish:
        player: uci:stockfish,UCI_LimitStrength=true,UCI_Elo=1350,nodes=1000
      chess: {player: artifacts/az_chess}
      fairy_stockfish:
        player: usi:fairy-stockfish,Skill Level=-20,nodes=1000
      shogi: {player: artifacts/az_shogi}

ablation_report:                # The page that sets claims beside results.
  claims: []                    # Claims of your own, to judge as well as the papers'.
