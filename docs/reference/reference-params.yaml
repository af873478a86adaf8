# `alphakit preset laptop` wrote this file, and you may edit it. See docs/settings.md.

seed: 1                         # This seed determines the random numbers of every stage.

go:                             # The board, for every Go stage.
  size: 9                       # Lines on the board. Paper: 19
  komi: 7.5                     # Points added to White's area.

chess:                          # The rules of chess.
  max_moves: 512                # A game is drawn after this many plies.

shogi:                          # The rules of shogi.
  max_moves: 512                # A game is drawn after this many plies.
  declaration: true             # An entering king wins as soon as it could declare under the 27-point rule.

expert:                         # AlphaGo learns from these expert games.
  path: data/katago-9x9.sgf.xz  # The games are read from this SGF file, archive or directory.
  urls: []                      # More games are downloaded from these URLs.
  held_out: 0.05                # The validation split and the test split each get this fraction of the games.
  terms:                        # This license text for your games is stored in every dataset and model made from them.
  keep:
    min_rank:                   # Both players must have this rank or more, such as 3d. null keeps all.
    earliest:                   # The first year, month or day to keep.
    latest:                     # The last one.
    max_handicap:               # Most handicap stones.

ag_rollout:                     # The rollout policy and the tree policy are linear softmax models over patterns.
  positions: 2000000            # Training uses this many expert positions, with repeats if there are fewer. Paper: 8000000
  learning_rate: 0.05           # The SGD step size per position starts here and falls linearly to zero.
  square_patterns: 69338        # At most this many 3x3 patterns are kept.
  diamond_patterns: 32207       # At most this many 12-point patterns are kept for responses, and as many for the tree policy.
  min_count: 3                  # A pattern is kept only if experts played it at least this many times.

ag_sl:                          # The SL policy network is trained by supervised learning on expert moves.
  layers: 6                     # The network has this many convolutions with ReLU: one 5x5, then 3x3. Paper: 12
  filters: 48                   # Each convolution has this many filters. Paper: 192
  planes: 48                    # The network reads this many of the 48 input planes.
  checkpoints: 1                # This many intermediate players are saved for the tournament.
  training:
    steps: 10000                # Training runs for this many weight updates. Paper: 340000000
    learning_rate: 0.02         # This is the learning rate before the first drop. Paper: 0.003
    warmup_steps: 200           # The learning rate rises linearly over this many initial steps. Paper: 0
    drop_at:                    # The learning rate drops at these fractions of the steps. Paper: [0.235, 0.471, 0.706, 0.941]
    - 0.7
    - 0.9
    drop_factor: 0.2            # Each drop multiplies the learning rate by this factor. Paper: 0.5
    momentum: 0.9               # This is the momentum of SGD, or beta1 of AdamW. Paper: 0
    weight_decay: 0.0           # With SGD, a weight decay of 2c is an L2 penalty of c |theta|^2.
    passes: 1                   # Each device splits its batch into this many micro-batches to save memory.
    optimizer: sgd              # The papers use sgd. The alternative, adamw, decouples the weight decay.
    batch_size: 128             # Each update uses this many positions, summed over all devices. Paper: 16

ag_rl:                          # The RL policy network is trained by policy gradients in self-play.
  baseline: zero                # A value_network baseline makes this the second pass (see data/first_pass/README.md).
  games_per_step: 128           # Each update uses this many games (n in the paper).
  pool_every: 20                # The network is added to the pool of opponents at this interval, in steps. Paper: 500
  checkpoints: 1                # This many intermediate players are saved for the tournament.
  test_games: 1000              # The final network plays this many games against the SL policy.
  training:
    steps: 120                  # Training runs for this many weight updates. Paper: 10000
    learning_rate: 0.002        # This is the learning rate before the first drop.
    warmup_steps: 0             # The learning rate rises linearly over this many initial steps.
    drop_at: []                 # The learning rate drops at these fractions of the steps.
    drop_factor: 0.5            # Each drop multiplies the learning rate by this factor.
    momentum: 0.0               # This is the momentum of SGD, or beta1 of AdamW.
    weight_decay: 0.0           # With SGD, a weight decay of 2c is an L2 penalty of c |theta|^2.
    passes: 8                   # Each device splits its batch into this many micro-batches to save memory.
    optimizer: sgd              # The papers use sgd. The alternative, adamw, decouples the weight decay.

ag_value_data:                  # Each of these games provides one training position for the value network.
  games: 200000                 # This many games are played, and one in 20 is held out for testing. Paper: 30000000
  last_random_move: 101         # The number U of the random move is sampled uniformly from 1 to this value. Paper: 450

ag_value:                       # The value network is trained to predict the outcomes of games.
  layers: 6                     # The network has this many convolutions with ReLU: one 5x5, then 3x3. Paper: 12
  filters: 48                   # Each convolution has this many filters. Paper: 192
  hidden: 64                    # The fully connected layer has this many units. Paper: 256
  starts_from_policy: true      # If true, the stage starts from the SL policy's tower, which must have as many filters. Paper: false
  positions:                    # Training uses only this many distinct positions; null uses every game.
  whole_games: false            # If true, every position of a game is used, not one. The paper found that this overfits.
  training:
    steps: 24000                # Training runs for this many weight updates. Paper: 50000000
    learning_rate: 0.02         # This is the learning rate before the first drop. Paper: 0.003
    warmup_steps: 500           # The learning rate rises linearly over this many initial steps. Paper: 0
    drop_at:                    # The learning rate drops at these fractions of the steps. Paper: []
    - 0.7
    - 0.9
    drop_factor: 0.2            # Each drop multiplies the learning rate by this factor. Paper: 0.5
    momentum: 0.9               # This is the momentum of SGD, or beta1 of AdamW. Paper: 0
    weight_decay: 0.0001        # With SGD, a weight decay of 2c is an L2 penalty of c |theta|^2. Paper: 0
    passes: 1                   # Each device splits its batch into this many micro-batches to save memory.
    optimizer: sgd              # The papers use sgd. The alternative, adamw, decouples the weight decay.
    batch_size: 128             # Each update uses this many positions, summed over all devices. Paper: 32

ag_search:                      # The complete AlphaGo player combines the trained networks with the search.
  search:
    simulations: 1600           # Each move runs this many new simulations; 0 plays the move with the highest prior.
    priors: network             # With network, p_sigma replaces the priors from p_tau; with tree_policy, they stay.
    mixing: 0.5                 # This is lambda: 0 uses only the value network, and 1 uses only rollouts.
    c_puct: 2.0                 # This is the exploration constant of the selection rule. Paper: 5
    prior_temperature: 0.67     # The policy network's logits are divided by this temperature (beta).
    virtual_loss: 3             # A running simulation adds this many losses to each edge of its path (n_vl).
    expansion_threshold: 2      # An edge is expanded once it has more visits than this (n_thr). Paper: 40
    leaf_batch: 1               # One search runs this many simulations concurrently.
    reply_probability: 0.9      # A rollout plays a cached reply with this probability.
    resign_below: -0.8          # The player resigns if every move's Q is below this; -1 disables resignation.
  test_games: 10                # The player is tested in this many games against its raw policy network.

agz:                            # AlphaGo Zero learns Go from self-play alone.
  network:
    blocks: 4                   # This many residual blocks follow the first convolution. Paper: 19
    filters: 32                 # Each convolution of the tower has this many filters. Paper: 256
    hidden: 64                  # The value head's fully connected layer has this many units. Paper: 256
    residual: true              # If false, each block is one convolution with no skip connection (conv in Figure 4).
    dual: true                  # If false, each head has a separate tower (sep in Figure 4).
    factory:                    # This package.module:function builds a custom network; null builds the paper's.
    policy_head: paper          # Two heads are from later work: convolutional for Go, and destination for chess and shogi.
    planes:                     # The network reads only this many leading input planes; null reads all of them, as in the papers.
  search:
    simulations: 48             # Each move runs this many new simulations. Paper: 1600
    first_play: parent          # This sets Q of an unvisited edge. The parent option is not from the papers. Paper: loss
    first_play_reduction: 0.2   # With parent, Q is reduced by this times the square root of the visited moves' total prior.
    virtual_loss: 3             # A pending simulation adds this many losses to each edge of its path.
    leaf_batch: 1               # One search evaluates this many leaves in a batch. Paper: 8
    reuse_tree: true            # If true, the next search reuses the subtree of the move played.
    symmetries: true            # If true, each leaf is evaluated under a random rotation or reflection.
    resign_below: -0.9          # The trained player resigns below this value; -1 disables resignation.
    ucb1_cp: 0.0                # If positive, selection uses UCB1 with this constant and no priors, as in UCT.
    algorithm: puct             # Self-play uses this at the root. Gumbel search is from later work, and replaces the Dirichlet noise.
    gumbel_moves: 16            # Gumbel search considers at most this many moves at the root.
    gumbel_scale: 0.1           # This is c_scale, the weight of Q beside the logits in Gumbel search.
    proofs: false               # If true, the search proves wins and losses, and never misses a win in one. This is from later work.
    leaf_proofs: false          # With proofs, the search also finds each win in one at its leaves. Self-play ignores this.
    c_puct: 0.8                 # This is the exploration constant, for values in [-1, 1].
  self_play:
    games: 36864                # The whole run plays this many games. Paper: 4900000
    games_per_iteration: 128    # This many games finish between two periods of training. Paper: 25000
    parallel_games: 64          # This many games run at once, over all devices; null uses games_per_iteration, up to 8192. Paper: null
    uniform_games: 0            # Iterations that start within this many games use uniform priors and values, not a network.
    noise_alpha: 0.134          # This is the concentration of the Dirichlet noise at the root. Paper: 0.03
    noise_weight: 0.25          # The noise has this weight in the root's priors (epsilon).
    sampled_moves: 10           # This many opening moves are sampled by visit count; later moves are the most visited. Paper: 30
    no_pass_before: 60          # Passing is forbidden before this move. This rule is not from the papers. Paper: 0
    fast_fraction: 0.0          # This fraction of moves has a fast search and is not trained on. This is from later work.
    fast_simulations: 8         # A fast search runs this many simulations, with no Dirichlet noise.
    resignation:
      enabled: true             # If true, self-play games are resigned at a calibrated threshold.
      played_out: 0.2           # This fraction of games is played without resignation to calibrate the threshold. Paper: 0.1
      false_positives: 0.05     # The threshold keeps the fraction of wrong resignations below this value.
      min_games: 50             # Resignation starts after this many calibration games, and uses the latest 4 times as many.
  gate:
    enabled: true               # If true, a network generates self-play games only after it beats the best network.
    every: 160                  # A gating match is played at this interval, in training steps. Paper: 1000
    games: 18                   # Each gating match has this many games. Paper: 400
    threshold: 0.55             # The new network must score more than this fraction to become the best network.
  window_games: 4096            # Batches are sampled from this many of the most recent games. Paper: 500000
  window_fraction: 0.2          # The window holds at most this fraction of the games so far. Values below 1 are not from the papers. Paper: 1
  augment: true                 # If true, each training position is rotated or reflected at random.
  policy_target: visits         # With visits, the target is N / sum of N; with temperature, it is one-hot after sampled_moves.
  temperature_games: 9216       # Until more than this many games have been played, policy_target is treated as temperature. Paper: 0
  value_weight: 1.0             # The value loss (z - v)^2 is multiplied by this weight.
  root_value_weight: 0.0        # The value target mixes the search's value into z with this weight. This is from later work.
  point_weight: 0.0             # In shogi, the value target mixes in the lead in points with this weight. This is from later work.
  ownership_weight: 0.0         # In Go, a loss on the final owner of each point has this weight. This is from later work.
  checkpoints: 4                # This many intermediate players are saved, starting with the untrained network.
  training:
    steps: 23040                # Training runs for this many weight updates. Paper: 700000
    learning_rate: 0.06         # This is the learning rate before the first drop. Paper: 0.01
    warmup_steps: 160           # The learning rate rises linearly over this many initial steps. Paper: 0
    drop_at:                    # The learning rate drops at these fractions of the steps. Paper: [0.571, 0.857]
    - 0.5
    - 0.75
    - 0.9
    drop_factor: 0.35           # Each drop multiplies the learning rate by this factor. Paper: 0.1
    momentum: 0.9               # This is the momentum of SGD, or beta1 of AdamW.
    weight_decay: 0.0002        # With SGD, a weight decay of 2c is an L2 penalty of c |theta|^2.
    passes: 1                   # Each device splits its batch into this many micro-batches to save memory.
    optimizer: sgd              # The papers use sgd. The alternative, adamw, decouples the weight decay.
    batch_size: 256             # Each update uses this many positions, summed over all devices. Paper: 2048

az:                             # AlphaZero trains a separate network for each game.
  go:
    network:
      blocks: 3                 # This many residual blocks follow the first convolution. Paper: 19
      filters: 24               # Each convolution of the tower has this many filters. Paper: 256
      hidden: 64                # The value head's fully connected layer has this many units. Paper: 256
      residual: true            # If false, each block is one convolution with no skip connection (conv in Figure 4).
      dual: true                # If false, each head has a separate tower (sep in Figure 4).
      factory:                  # This package.module:function builds a custom network; null builds the paper's.
      policy_head: paper        # Two heads are from later work: convolutional for Go, and destination for chess and shogi.
      planes:                   # The network reads only this many leading input planes; null reads all of them, as in the papers.
    search:
      simulations: 32           # Each move runs this many new simulations. Paper: 800
      first_play: parent        # This sets Q of an unvisited edge. The parent option is not from the papers. Paper: loss
      first_play_reduction: 0.2 # With parent, Q is reduced by this times the square root of the visited moves' total prior.
      virtual_loss: 3           # A pending simulation adds this many losses to each edge of its path.
      leaf_batch: 1             # One search evaluates this many leaves in a batch.
      reuse_tree: false         # If true, the next search reuses the subtree of the move played.
      symmetries: false         # If true, each leaf is evaluated under a random rotation or reflection.
      resign_below: -0.9        # The trained player resigns below this value; -1 disables resignation.
      ucb1_cp: 0.0              # If positive, selection uses UCB1 with this constant and no priors, as in UCT.
      algorithm: puct           # Self-play uses this at the root. Gumbel search is from later work, and replaces the Dirichlet noise.
      gumbel_moves: 16          # Gumbel search considers at most this many moves at the root.
      gumbel_scale: 0.1         # This is c_scale, the weight of Q beside the logits in Gumbel search.
      proofs: false             # If true, the search proves wins and losses, and never misses a win in one. This is from later work.
      leaf_proofs: false        # With proofs, the search also finds each win in one at its leaves. Self-play ignores this.
      c_init: 0.2               # The exploration rate C(s) starts at this value, which assumes values in [0, 1]. Paper: 1.25
      c_base: 3000.0            # C(s) increases by ln 2 over this many visits. Paper: 19652
    self_play:
      games: 71680              # The whole run plays this many games. Paper: 140000000
      games_per_iteration: 128  # This many games finish between two periods of training. Paper: 200000
      parallel_games: 64        # This many games run at once, over all devices; null uses games_per_iteration, up to 8192. Paper: null
      uniform_games: 0          # Iterations that start within this many games use uniform priors and values, not a network. Paper: 200000
      noise_alpha: 0.134        # This is the concentration of the Dirichlet noise at the root. Paper: 0.03
      noise_weight: 0.25        # The noise has this weight in the root's priors (epsilon).
      sampled_moves: 10         # This many opening moves are sampled by visit count; later moves are the most visited. Paper: 30
      no_pass_before: 60        # Passing is forbidden before this move. This rule is not from the papers. Paper: 0
      fast_fraction: 0.0        # This fraction of moves has a fast search and is not trained on. This is from later work.
      fast_simulations: 8       # A fast search runs this many simulations, with no Dirichlet noise.
      resignation:
        enabled: true           # If true, self-play games are resigned at a calibrated threshold. Paper: false
        played_out: 0.2         # This fraction of games is played without resignation to calibrate the threshold. Paper: 0.1
        false_positives: 0.05   # The threshold keeps the fraction of wrong resignations below this value.
        min_games: 100          # Resignation starts after this many calibration games, and uses the latest 4 times as many.
    gate:
      enabled: false            # If true, a network generates self-play games only after it beats the best network.
      every: 1000               # A gating match is played at this interval, in training steps.
      games: 400                # Each gating match has this many games.
      threshold: 0.55           # The new network must score more than this fraction to become the best network.
    window_games: 768           # Batches are sampled from this many of the most recent games. Paper: 1000000
    window_fraction: 1.0        # The window holds at most this fraction of the games so far. Values below 1 are not from the papers.
    augment: false              # If true, each training position is rotated or reflected at random.
    policy_target: visits       # With visits, the target is N / sum of N; with temperature, it is one-hot after sampled_moves.
    temperature_games: 0        # Until more than this many games have been played, policy_target is treated as temperature.
    value_weight: 1.0           # The value loss (z - v)^2 is multiplied by this weight.
    root_value_weight: 0.0      # The value target mixes the search's value into z with this weight. This is from later work.
    point_weight: 0.0           # In shogi, the value target mixes in the lead in points with this weight. This is from later work.
    ownership_weight: 0.0       # In Go, a loss on the final owner of each point has this weight. This is from later work.
    checkpoints: 4              # This many intermediate players are saved, starting with the untrained network.
    training:
      steps: 22400              # Training runs for this many weight updates. Paper: 700000
      learning_rate: 0.05       # This is the learning rate before the first drop. Paper: 0.02
      warmup_steps: 200         # The learning rate rises linearly over this many initial steps. Paper: 0
      drop_at:                  # The learning rate drops at these fractions of the steps. Paper: [0.429, 0.714]
      - 0.5
      - 0.75
      - 0.9
      drop_factor: 0.35         # Each drop multiplies the learning rate by this factor. Paper: 0.1
      momentum: 0.9             # This is the momentum of SGD, or beta1 of AdamW.
      weight_decay: 0.0001      # With SGD, a weight decay of 2c is an L2 penalty of c |theta|^2.
      passes: 1                 # Each device splits its batch into this many micro-batches to save memory.
      optimizer: sgd            # The papers use sgd. The alternative, adamw, decouples the weight decay.
      batch_size: 128           # Each update uses this many positions, summed over all devices. Paper: 4096
  chess:
    network:
      blocks: 1                 # This many residual blocks follow the first convolution. Paper: 19
      filters: 16               # Each convolution of the tower has this many filters. Paper: 256
      hidden: 32                # The value head's fully connected layer has this many units. Paper: 256
      residual: true            # If false, each block is one convolution with no skip connection (conv in Figure 4).
      dual: true                # If false, each head has a separate tower (sep in Figure 4).
      factory:                  # This package.module:function builds a custom network; null builds the paper's.
      policy_head: paper        # Two heads are from later work: convolutional for Go, and destination for chess and shogi.
      planes:                   # The network reads only this many leading input planes; null reads all of them, as in the papers.
    search:
      simulations: 32           # Each move runs this many new simulations. Paper: 800
      first_play: parent        # This sets Q of an unvisited edge. The parent option is not from the papers. Paper: loss
      first_play_reduction: 0.2 # With parent, Q is reduced by this times the square root of the visited moves' total prior.
      virtual_loss: 3           # A pending simulation adds this many losses to each edge of its path.
      leaf_batch: 1             # One search evaluates this many leaves in a batch.
      reuse_tree: false         # If true, the next search reuses the subtree of the move played.
      symmetries: false         # If true, each leaf is evaluated under a random rotation or reflection.
      resign_below: -0.9        # The trained player resigns below this value; -1 disables resignation.
      ucb1_cp: 0.0              # If positive, selection uses UCB1 with this constant and no priors, as in UCT.
      algorithm: puct           # Self-play uses this at the root. Gumbel search is from later work, and replaces the Dirichlet noise.
      gumbel_moves: 16          # Gumbel search considers at most this many moves at the root.
      gumbel_scale: 0.1         # This is c_scale, the weight of Q beside the logits in Gumbel search.
      proofs: false             # If true, the search proves wins and losses, and never misses a win in one. This is from later work.
      leaf_proofs: false        # With proofs, the search also finds each win in one at its leaves. Self-play ignores this.
      c_init: 0.75              # The exploration rate C(s) starts at this value, which assumes values in [0, 1]. Paper: 1.25
      c_base: 19652.0           # C(s) increases by ln 2 over this many visits.
    self_play:
      games: 16384              # The whole run plays this many games. Paper: 44000000
      games_per_iteration: 512  # This many games finish between two periods of training. Paper: 62858
      parallel_games:           # This many games run at once, over all devices; null uses games_per_iteration, up to 8192.
      uniform_games: 12288      # Iterations that start within this many games use uniform priors and values, not a network. Paper: 62858
      noise_alpha: 0.3          # This is the concentration of the Dirichlet noise at the root.
      noise_weight: 0.25        # The noise has this weight in the root's priors (epsilon).
      sampled_moves: 512        # This many opening moves are sampled by visit count; later moves are the most visited. Paper: 30
      no_pass_before: 0         # Passing is forbidden before this move. This rule is not from the papers.
      fast_fraction: 0.0        # This fraction of moves has a fast search and is not trained on. This is from later work.
      fast_simulations: 8       # A fast search runs this many simulations, with no Dirichlet noise.
      resignation:
        enabled: false          # If true, self-play games are resigned at a calibrated threshold.
        played_out: 0.1         # This fraction of games is played without resignation to calibrate the threshold.
        false_positives: 0.05   # The threshold keeps the fraction of wrong resignations below this value.
        min_games: 2500         # Resignation starts after this many calibration games, and uses the latest 4 times as many.
    gate:
      enabled: false            # If true, a network generates self-play games only after it beats the best network.
      every: 1000               # A gating match is played at this interval, in training steps.
      games: 400                # Each gating match has this many games.
      threshold: 0.55           # The new network must score more than this fraction to become the best network.
    window_games: 12288         # Batches are sampled from this many of the most recent games. Paper: 1000000
    window_fraction: 1.0        # The window holds at most this fraction of the games so far. Values below 1 are not from the papers.
    augment: false              # If true, each training position is rotated or reflected at random.
    policy_target: visits       # With visits, the target is N / sum of N; with temperature, it is one-hot after sampled_moves.
    temperature_games: 0        # Until more than this many games have been played, policy_target is treated as temperature.
    value_weight: 1.0           # The value loss (z - v)^2 is multiplied by this weight.
    root_value_weight: 0.0      # The value target mixes the search's value into z with this weight. This is from later work.
    point_weight: 0.0           # In shogi, the value target mixes in the lead in points with this weight. This is from later work.
    ownership_weight: 0.0       # In Go, a loss on the final owner of each point has this weight. This is from later work.
    checkpoints: 4              # This many intermediate players are saved, starting with the untrained network.
    training:
      steps: 4096               # Training runs for this many weight updates. Paper: 700000
      learning_rate: 0.05       # This is the learning rate before the first drop. Paper: 0.2
      warmup_steps: 100         # The learning rate rises linearly over this many initial steps. Paper: 0
      drop_at:                  # The learning rate drops at these fractions of the steps. Paper: [0.143, 0.429, 0.714]
      - 0.6
      - 0.9
      drop_factor: 0.3          # Each drop multiplies the learning rate by this factor. Paper: 0.1
      momentum: 0.9             # This is the momentum of SGD, or beta1 of AdamW.
      weight_decay: 0.0001      # With SGD, a weight decay of 2c is an L2 penalty of c |theta|^2.
      passes: 1                 # Each device splits its batch into this many micro-batches to save memory.
      optimizer: sgd            # The papers use sgd. The alternative, adamw, decouples the weight decay.
      batch_size: 128           # Each update uses this many positions, summed over all devices. Paper: 4096
  shogi:
    network:
      blocks: 1                 # This many residual blocks follow the first convolution. Paper: 19
      filters: 16               # Each convolution of the tower has this many filters. Paper: 256
      hidden: 32                # The value head's fully connected layer has this many units. Paper: 256
      residual: true            # If false, each block is one convolution with no skip connection (conv in Figure 4).
      dual: true                # If false, each head has a separate tower (sep in Figure 4).
      factory:                  # This package.module:function builds a custom network; null builds the paper's.
      policy_head: paper        # Two heads are from later work: convolutional for Go, and destination for chess and shogi.
      planes:                   # The network reads only this many leading input planes; null reads all of them, as in the papers.
    search:
      simulations: 32           # Each move runs this many new simulations. Paper: 800
      first_play: parent        # This sets Q of an unvisited edge. The parent option is not from the papers. Paper: loss
      first_play_reduction: 0.2 # With parent, Q is reduced by this times the square root of the visited moves' total prior.
      virtual_loss: 3           # A pending simulation adds this many losses to each edge of its path.
      leaf_batch: 1             # One search evaluates this many leaves in a batch.
      reuse_tree: false         # If true, the next search reuses the subtree of the move played.
      symmetries: false         # If true, each leaf is evaluated under a random rotation or reflection.
      resign_below: -0.9        # The trained player resigns below this value; -1 disables resignation.
      ucb1_cp: 0.0              # If positive, selection uses UCB1 with this constant and no priors, as in UCT.
      algorithm: puct           # Self-play uses this at the root. Gumbel search is from later work, and replaces the Dirichlet noise.
      gumbel_moves: 16          # Gumbel search considers at most this many moves at the root.
      gumbel_scale: 0.1         # This is c_scale, the weight of Q beside the logits in Gumbel search.
      proofs: false             # If true, the search proves wins and losses, and never misses a win in one. This is from later work.
      leaf_proofs: false        # With proofs, the search also finds each win in one at its leaves. Self-play ignores this.
      c_init: 0.75              # The exploration rate C(s) starts at this value, which assumes values in [0, 1]. Paper: 1.25
      c_base: 19652.0           # C(s) increases by ln 2 over this many visits.
    self_play:
      games: 16384              # The whole run plays this many games. Paper: 24000000
      games_per_iteration: 512  # This many games finish between two periods of training. Paper: 34286
      parallel_games:           # This many games run at once, over all devices; null uses games_per_iteration, up to 8192.
      uniform_games: 12288      # Iterations that start within this many games use uniform priors and values, not a network. Paper: 34286
      noise_alpha: 0.15         # This is the concentration of the Dirichlet noise at the root.
      noise_weight: 0.25        # The noise has this weight in the root's priors (epsilon).
      sampled_moves: 512        # This many opening moves are sampled by visit count; later moves are the most visited. Paper: 30
      no_pass_before: 0         # Passing is forbidden before this move. This rule is not from the papers.
      fast_fraction: 0.0        # This fraction of moves has a fast search and is not trained on. This is from later work.
      fast_simulations: 8       # A fast search runs this many simulations, with no Dirichlet noise.
      resignation:
        enabled: false          # If true, self-play games are resigned at a calibrated threshold.
        played_out: 0.1         # This fraction of games is played without resignation to calibrate the threshold.
        false_positives: 0.05   # The threshold keeps the fraction of wrong resignations below this value.
        min_games: 2500         # Resignation starts after this many calibration games, and uses the latest 4 times as many.
    gate:
      enabled: false            # If true, a network generates self-play games only after it beats the best network.
      every: 1000               # A gating match is played at this interval, in training steps.
      games: 400                # Each gating match has this many games.
      threshold: 0.55           # The new network must score more than this fraction to become the best network.
    window_games: 12288         # Batches are sampled from this many of the most recent games. Paper: 1000000
    window_fraction: 1.0        # The window holds at most this fraction of the games so far. Values below 1 are not from the papers.
    augment: false              # If true, each training position is rotated or reflected at random.
    policy_target: visits       # With visits, the target is N / sum of N; with temperature, it is one-hot after sampled_moves.
    temperature_games: 0        # Until more than this many games have been played, policy_target is treated as temperature.
    value_weight: 1.0           # The value loss (z - v)^2 is multiplied by this weight.
    root_value_weight: 0.0      # The value target mixes the search's value into z with this weight. This is from later work.
    point_weight: 0.0           # In shogi, the value target mixes in the lead in points with this weight. This is from later work.
    ownership_weight: 0.0       # In Go, a loss on the final owner of each point has this weight. This is from later work.
    checkpoints: 4              # This many intermediate players are saved, starting with the untrained network.
    training:
      steps: 4096               # Training runs for this many weight updates. Paper: 700000
      learning_rate: 0.05       # This is the learning rate before the first drop. Paper: 0.2
      warmup_steps: 100         # The learning rate rises linearly over this many initial steps. Paper: 0
      drop_at:                  # The learning rate drops at these fractions of the steps. Paper: [0.143, 0.429, 0.714]
      - 0.6
      - 0.9
      drop_factor: 0.3          # Each drop multiplies the learning rate by this factor. Paper: 0.1
      momentum: 0.9             # This is the momentum of SGD, or beta1 of AdamW.
      weight_decay: 0.0001      # With SGD, a weight decay of 2c is an L2 penalty of c |theta|^2.
      passes: 1                 # Each device splits its batch into this many micro-batches to save memory.
      optimizer: sgd            # The papers use sgd. The alternative, adamw, decouples the weight decay.
      batch_size: 128           # Each update uses this many positions, summed over all devices. Paper: 4096

tournament:                     # The players of each game are rated in a round robin. The top-level settings apply to Go.
  openings: 12                  # Each pair of players plays this many openings, once from each side.
  opening_moves: 2              # An opening consists of this many uniformly random moves.
  simulations: 64               # Trained players that search run this many simulations per move.
  uct_simulations: 1000         # The UCT baseline runs this many simulations per move.
  alphabeta_depth: 2            # The alpha-beta baseline searches to this depth, in plies.
  head_to_head_games: 3072      # The finished systems play up to this many games a pair, until their Elo differences are within 60.
  chess:
    openings: 15                # Each pair of players plays this many openings, once from each side.
    opening_moves: 4            # An opening consists of this many uniformly random moves.
    simulations: 64             # Trained players that search run this many simulations per move.
    uct_simulations: 100        # The UCT baseline runs this many simulations per move.
    alphabeta_depth: 2          # The alpha-beta baseline searches to this depth, in plies.
  shogi:
    openings: 15                # Each pair of players plays this many openings, once from each side.
    opening_moves: 4            # An opening consists of this many uniformly random moves.
    simulations: 64             # Trained players that search run this many simulations per move.
    uct_simulations: 100        # The UCT baseline runs this many simulations per move.
    alphabeta_depth: 2          # The alpha-beta baseline searches to this depth, in plies.

report:                         # The report compares the trained systems.
  sample_games: 2               # The report shows this many games for each pair of systems.

ablation:                       # Each study is a stage. See docs/ablations.md.
  search_variants:
    title: The seven variants of the search, at equal time
    depends_on: {paths: [artifacts/ag_search], settings: go}
    player: artifacts/ag_search
    simulations: 64
    equal_time_to: rvp
    games: 100
    rounds: 5
    margins: {elo: 50.0}
    preconditions:
    - text: The value network made at least 15 passes over its training 
        positions.
      claims:
      - rollouts-add
      - value-adds
      - rollouts-beat-value
      - value-beats-rollouts
      measure: samples_per_position
      stage: ag_value
      at_least: 15.0
    arms:
      rvp: {against: [vp, rp, rv, p]}
      vp: {play: {mixing: 0.0}, against: [rp]}
      rp: {play: {mixing: 1.0}}
      rv: {play: {priors: tree_policy}, against: [v]}
      v: {play: {priors: tree_policy, mixing: 0.0}, against: [r]}
      r: {play: {priors: tree_policy, mixing: 1.0}}
      p: {play: {simulations: 0}}
  deep_variants:
    title: The seven variants of the search, at equal simulations
    depends_on: {paths: [artifacts/ag_search], settings: go}
    player: artifacts/ag_search
    simulations: 800
    games: 32
    rounds: 4
    margins: {elo: 100.0}
    preconditions:
    - text: The value network made at least 15 passes over its training 
        positions.
      claims:
      - deep-rollouts-add
      - deep-value-adds
      - deep-rollouts-beat-value
      - deep-value-beats-rollouts
      measure: samples_per_position
      stage: ag_value
      at_least: 15.0
    arms:
      rvp: {against: [vp, rp, rv, p]}
      vp: {play: {mixing: 0.0}, against: [rp]}
      rp: {play: {mixing: 1.0}}
      rv: {play: {priors: tree_policy}, against: [v]}
      v: {play: {priors: tree_policy, mixing: 0.0}, against: [r]}
      r: {play: {priors: tree_policy, mixing: 1.0}}
      p: {play: {simulations: 0}}
  mixing:
    title: Mixing the value network with rollouts
    depends_on: {paths: [artifacts/ag_search], settings: go}
    player: artifacts/ag_search
    simulations: 64
    games: 100
    rounds: 5
    margins: {elo: 50.0}
    preconditions:
    - text: The value network made at least 15 passes over its training 
        positions.
      claims:
      - mix-beats-value
      - mix-beats-rollouts
      measure: samples_per_position
      stage: ag_value
      at_least: 15.0
    arms:
      half:
        play: {mixing: 0.5}
        against:
        - value_only
        - quarter
        - three_quarters
        - rollouts_only
      value_only: {play: {mixing: 0.0}}
      quarter: {play: {mixing: 0.25}, share: 0.5}
      three_quarters: {play: {mixing: 0.75}, share: 0.5}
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
      layers: 4
      training: {steps: 3000, warmup_steps: 200}
      filters: 24
    seeds: 6
    simulations: 32
    games: 432
    margins: {elo: 50.0, accuracy: 0.005}
    positions: 40000
    arms:
      base: {share: 2.0}
      narrow: {scale: {filters: 0.667}, against: [base], share: 2.0}
      wide: {scale: {filters: 1.333}, against: [base, narrow], share: 2.0}
      planes_4: {set: {planes: 4}, against: [base, narrow, wide], share: 2.0}
      planes_20:
        set: {planes: 20}
        against:
        - base
        - narrow
        - wide
        - planes_4
        share: 2.0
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
      planes_4_search:
        player: artifacts/ag_search
        networks: {policy: planes_4}
        against:
        - base_search
      planes_20_search:
        player: artifacts/ag_search
        networks: {policy: planes_20}
        against:
        - base_search
  symmetries:
    title: Averaging the policy network over symmetries
    depends_on: {paths: [artifacts/ag_sl], settings: go}
    measures:
    - elo
    - prediction
    player: artifacts/ag_sl
    simulations: 64
    games: 1000
    rounds: 5
    margins: {elo: 15.0, accuracy: 0.005}
    opening_moves: 4
    positions: 40000
    arms:
      one:
        play: {temperature: 0.0, symmetries: 1}
        against:
        - two
        - four
        - eight
      two: {play: {temperature: 0.0, symmetries: 2}}
      four: {play: {temperature: 0.0, symmetries: 4}}
      eight: {play: {temperature: 0.0, symmetries: 8}}
  rl_policy:
    title: The RL policy against the SL policy
    depends_on: {paths: [artifacts/ag_search], settings: go}
    measures:
    - elo
    - prediction
    simulations: 64
    games: 100
    rounds: 5
    margins: {elo: 50.0}
    positions: 40000
    arms:
      sl: {player: artifacts/ag_sl}
      rl: {player: artifacts/ag_rl, against: [sl], above: 240.8}
      sl_greedy:
        player: artifacts/ag_sl
        play: {temperature: 0.0}
        against:
        - sl
        - rl
      rl_greedy:
        player: artifacts/ag_rl
        play: {temperature: 0.0}
        against:
        - sl_greedy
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
    budget:
      positions: 20000
      layers: 4
      training: {steps: 4000, warmup_steps: 200, weight_decay: 0.0}
      filters: 32
      hidden: 64
      starts_from_policy: false
    seeds: 6
    margins: {overfit: 0.02, test_mse: 0.02}
    positions: 40000
    arms:
      one_a_game: {}
      all_of_a_game: {set: {whole_games: true}}
  value_by_move:
    title: The error of each evaluation, by move number
    depends_on: {paths: [artifacts/ag_search], settings: go}
    measures:
    - error_by_move
    margins: {error: 0.015}
    preconditions:
    - text: The value network made at least 15 passes over its training 
        positions.
      claims:
      - value-foretells
      measure: samples_per_position
      stage: ag_value
      at_least: 15.0
    positions: 2000
    rollouts: 50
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
      self_play:
        games: 20480
        games_per_iteration: 128
        parallel_games:
        resignation: {played_out: 0.2, min_games: 50}
      gate: {every: 200, games: 32}
      window_games: 768
      training:
        steps: 10000
        warmup_steps: 100
        batch_size: 128
        learning_rate: 0.06
        drop_at:
        - 0.7
        - 0.9
        drop_factor: 0.3
      network: {blocks: 2, filters: 16, hidden: 32}
      search: {simulations: 32, c_puct: 1.5, first_play_reduction: 0.1}
      window_fraction: 1.0
      temperature_games: 0
      checkpoints: 3
    seeds: 6
    simulations: 32
    games: 216
    margins: {elo: 100.0, accuracy: 0.005, value_mse: 0.02}
    preconditions:
    - text: The self-play arm played at least 20,000 games.
      claims:
      - self-play-ends-ahead
      - self-play-foretells
      measure: self_play_games
      arms:
      - self_play
      at_least: 20000.0
    positions: 40000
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
      window_games: 16384
      checkpoints: 0
      training:
        learning_rate: 0.05
        drop_at:
        - 0.7
        - 0.9
        steps: 4000
        batch_size: 128
      network: {filters: 16}
    seeds: 6
    simulations: 32
    games: 360
    margins: {elo: 100.0, accuracy: 0.005, value_mse: 0.02}
    positions: 40000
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
    simulations: 256
    games: 100
    rounds: 5
    margins: {elo: 50.0}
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
    go: {size: 7, komi: 8.5}
    train: agz
    budget:
      search:
        first_play: parent
        simulations: 32
        c_puct: 1.5
        first_play_reduction: 0.1
      self_play:
        no_pass_before: 36
        games: 5120
        games_per_iteration: 128
        noise_alpha: 0.22
        sampled_moves: 6
        parallel_games:
        resignation: {played_out: 0.2, min_games: 50}
      gate: {every: 200, games: 32}
      window_games: 768
      training:
        steps: 3000
        warmup_steps: 100
        batch_size: 128
        learning_rate: 0.06
        drop_at:
        - 0.7
        - 0.9
        drop_factor: 0.3
      checkpoints: 0
      network: {blocks: 2, filters: 16, hidden: 32}
      window_fraction: 1.0
      temperature_games: 0
    seeds: 6
    simulations: 64
    games: 400
    ladder: true
    margins: {elo: 100.0}
    arms:
      base: {}
      short_window: {scale: {window_games: 0.1}}
      high_rate: {scale: {training: {learning_rate: 10}}}
      no_noise: {set: {self_play: {noise_weight: 0.0}}}
      no_pass_ban: {set: {self_play: {no_pass_before: 0}}}
      unvisited_loss: {set: {search: {first_play: loss}}}
  gate_and_symmetries:
    title: The differences between AlphaGo Zero and AlphaZero
    depends_on: {paths: [artifacts/code/ablation], settings: agz}
    go: {size: 7, komi: 8.5}
    train: agz
    budget:
      self_play:
        games: 5120
        games_per_iteration: 128
        noise_alpha: 0.22
        sampled_moves: 6
        no_pass_before: 36
        parallel_games:
        resignation: {played_out: 0.2, min_games: 50}
      gate: {every: 200, games: 32}
      window_games: 768
      training:
        steps: 3000
        warmup_steps: 100
        batch_size: 128
        learning_rate: 0.06
        drop_at:
        - 0.7
        - 0.9
        drop_factor: 0.3
      checkpoints: 0
      network: {blocks: 2, filters: 16, hidden: 32}
      search: {simulations: 32, c_puct: 1.5, first_play_reduction: 0.1}
      window_fraction: 1.0
      temperature_games: 0
    seeds: 6
    simulations: 64
    games: 400
    ladder: true
    margins: {elo: 100.0}
    arms:
      both: {}
      gate: {set: {augment: false, search: {symmetries: false}}}
      symmetries: {set: {gate: {enabled: false}}}
      neither:
        set:
          gate: {enabled: false}
          augment: false
          search: {symmetries: false}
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
    depends_on: {paths: [artifacts/code/ablation], settings: agz}
    go: {size: 9, komi: 7.5}
    train: agz
    budget:
      self_play:
        noise_alpha: 0.134
        sampled_moves: 10
        no_pass_before: 60
        games: 5120
        games_per_iteration: 128
        parallel_games:
        resignation: {played_out: 0.2, min_games: 50}
      gate: {every: 200, games: 32}
      window_games: 768
      training:
        steps: 4000
        warmup_steps: 100
        batch_size: 128
        learning_rate: 0.06
        drop_at:
        - 0.7
        - 0.9
        drop_factor: 0.3
      network: {blocks: 2, filters: 16, hidden: 32}
      search: {simulations: 32, c_puct: 1.5, first_play_reduction: 0.1}
      window_fraction: 1.0
      temperature_games: 0
      checkpoints: 3
    seeds: 6
    simulations: 64
    games: 400
    ladder: true
    margins: {elo: 100.0}
    arms:
      both: {}
      gate: {set: {augment: false, search: {symmetries: false}}}
  three_games:
    title: One set of settings for three games
    depends_on: {paths: [artifacts/code/ablation], settings: az}
    budget:
      network: {blocks: 1, filters: 16, hidden: 32}
      search: {simulations: 32, c_init: 0.75, c_base: 19652.0}
      self_play:
        games: 2048
        games_per_iteration: 64
        uniform_games: 0
        sampled_moves: 512
        parallel_games:
        resignation: {enabled: false, played_out: 0.1, min_games: 2500}
      window_games: 1024
      checkpoints: 1
      training:
        steps: 1600
        batch_size: 128
        learning_rate: 0.05
        warmup_steps: 30
        drop_at:
        - 0.6
        - 0.9
        drop_factor: 0.3
    seeds: 6
    simulations: 32
    games: 432
    margins: {elo: 100.0}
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
    simulations: 256
    games: 400
    rounds: 1
    margins: {elo: 50.0}
    opening_moves: 4
    arms:
      short: {effort: 0.0625, against: [medium, depth_2]}
      medium: {effort: 0.25, against: [long, depth_2]}
      long: {against: [depth_3]}
      depth_2:
        player: alphabeta:2
        against:
        - depth_3
      depth_3:
        player: alphabeta:3
        against:
        - depth_4
      depth_4:
        player: alphabeta:4
        against:
        - depth_5
      depth_5:
        player: alphabeta:5
  uct:
    title: UCT against P-UCT
    depends_on: {paths: [artifacts/agz], settings: go}
    player: artifacts/agz
    simulations: 200
    games: 100
    rounds: 5
    margins: {elo: 50.0}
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
    games: 100
    rounds: 5
    margins: {elo: 50.0}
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
    simulations: 64
    equal_time_to: minimax
    games: 100
    rounds: 5
    margins: {elo: 50.0}
    arms:
      minimax:
        player: alphabeta:4
      mcts: {player: uct}
  minimax_chess:
    title: MCTS against minimax in chess
    depends_on: {paths: [artifacts/code/ablation], settings: chess}
    game: chess
    simulations: 64
    equal_time_to: minimax
    games: 100
    rounds: 5
    margins: {elo: 50.0}
    opening_moves: 4
    arms:
      minimax:
        player: alphabeta:5
      mcts: {player: uct}
  equal_simulations:
    title: The three systems at equal simulations
    depends_on: {paths: [artifacts/tournament], settings: go}
    simulations: 64
    games: 100
    rounds: 5
    margins: {elo: 50.0}
    preconditions:
    - text: AlphaGo Zero had between 0.8 and 1.25 times the training FLOPs of 
        AlphaGo.
      claims:
      - zero-beats-alphago
      measure: flops
      arms:
      - alphago_zero
      - alphago
      at_least: 0.8
      at_most: 1.25
    - text: AlphaZero had between 0.8 and 1.25 times the training FLOPs of 
        AlphaGo Zero.
      claims:
      - alphazero-beats-zero
      measure: flops
      arms:
      - alphazero
      - alphago_zero
      at_least: 0.8
      at_most: 1.25
    arms:
      alphago: {player: artifacts/ag_search}
      alphago_zero: {player: artifacts/agz}
      alphazero: {player: artifacts/az_go}
  equal_time:
    title: The three systems at equal time
    depends_on: {paths: [artifacts/tournament], settings: go}
    simulations: 200
    equal_time_to: alphago_zero
    games: 100
    rounds: 5
    margins: {elo: 50.0}
    preconditions:
    - text: AlphaGo Zero had between 0.8 and 1.25 times the training FLOPs of 
        AlphaGo.
      claims:
      - zero-beats-alphago-on-time
      measure: flops
      arms:
      - alphago_zero
      - alphago
      at_least: 0.8
      at_most: 1.25
    - text: AlphaZero had between 0.8 and 1.25 times the training FLOPs of 
        AlphaGo Zero.
      claims:
      - alphazero-beats-zero-on-time
      measure: flops
      arms:
      - alphazero
      - alphago_zero
      at_least: 0.8
      at_most: 1.25
    arms:
      alphago: {player: artifacts/ag_search}
      alphago_zero: {player: artifacts/agz}
      alphazero: {player: artifacts/az_go}
  training_compute:
    title: Strength against training compute
    depends_on: {paths: [artifacts/tournament], settings: go}
    simulations: 64
    games: 100
    rounds: 5
    margins: {elo: 50.0}
    arms:
      sl_policy:
        player: artifacts/ag_sl
        against:
        - alphago
        - agz_middle
        - az_middle
      alphago:
        player: artifacts/ag_search
        against:
        - agz_before_drop
        - alphago_zero
        - alphazero
      agz_middle:
        player: artifacts/agz
        checkpoint: 0.25
        against:
        - agz_before_drop
        - az_middle
      agz_before_drop:
        player: artifacts/agz
        checkpoint: 0.5
        against:
        - alphago_zero
      alphago_zero: {player: artifacts/agz, against: [alphazero]}
      az_middle:
        player: artifacts/az_go
        checkpoint: 0.25
        against:
        - az_before_drop
      az_before_drop:
        player: artifacts/az_go
        checkpoint: 0.5
        against:
        - alphazero
      alphazero: {player: artifacts/az_go}
  later_methods:
    title: What each later method adds
    depends_on: {paths: [artifacts/code/ablation], settings: agz}
    go: {size: 7, komi: 8.5}
    train: agz
    budget:
      gate: {enabled: false, every: 200, games: 32}
      network: {policy_head: convolutional, blocks: 2, filters: 16, hidden: 32}
      search:
        algorithm: gumbel
        gumbel_moves: 8
        gumbel_scale: 0.5
        proofs: true
        simulations: 32
        c_puct: 1.5
        first_play_reduction: 0.1
      root_value_weight: 0.5
      ownership_weight: 3.0
      training:
        optimizer: adamw
        learning_rate: 0.006
        steps: 2560
        warmup_steps: 100
        batch_size: 128
        drop_at:
        - 0.7
        - 0.9
        drop_factor: 0.3
      self_play:
        games: 2560
        games_per_iteration: 128
        noise_alpha: 0.22
        sampled_moves: 6
        no_pass_before: 36
        parallel_games:
        resignation: {played_out: 0.2, min_games: 50}
      window_games: 768
      checkpoints: 0
      window_fraction: 1.0
      temperature_games: 0
    seeds: 6
    simulations: 64
    games: 400
    ladder: true
    margins: {elo: 100.0}
    arms:
      modern: {}
      no_gumbel: {set: {search: {algorithm: puct}}}
      no_adamw:
        set:
          training: {optimizer: sgd, learning_rate: 0.06, weight_decay: 0.0002}
      no_ownership: {set: {ownership_weight: 0.0}}
      no_proofs: {set: {search: {proofs: false}}}
      no_root_value: {set: {root_value_weight: 0.0}}
      no_convolutional_head: {set: {network: {policy_head: paper}}}
      playout_caps: {set: {self_play: {fast_fraction: 0.5}}}
  outside_alphago:
    title: AlphaGo against outside programs
    depends_on: {paths: [artifacts/ag_search], settings: go}
    simulations: 1600
    games: 208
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
        share: 0.25
      ours: {player: artifacts/ag_search, play: {leaf_batch: 8}}
  outside_alphago_zero:
    title: AlphaGo Zero against outside programs
    depends_on: {paths: [artifacts/agz], settings: go}
    simulations: 1600
    games: 208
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
      ours: {player: artifacts/agz, play: {leaf_batch: 8}}
  outside_alphazero:
    title: AlphaZero against outside programs
    depends_on: {paths: [artifacts/az_go], settings: go}
    simulations: 1600
    games: 208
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
      ours: {player: artifacts/az_go, play: {leaf_batch: 8}}
  outside_chess_and_shogi:
    title: AlphaZero against weakened chess and shogi engines
    depends_on:
      paths:
      - artifacts/az_chess
      - artifacts/az_shogi
      settings: chess
    simulations: 200
    games: 100
    opening_moves: 4
    arms:
      stockfish:
        player: uci:stockfish,UCI_LimitStrength=true,UCI_Elo=1350,nodes=1000
      chess: {player: artifacts/az_chess}
      fairy_stockfish:
        player: usi:fairy-stockfish,Skill Level=-20,nodes=1000
      shogi: {player: artifacts/az_shogi}

ablation_report:                # The ablation report compares each claim with the result of its study.
  claims: []                    # The report tests these claims in addition to those of the papers.
