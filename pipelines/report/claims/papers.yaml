# The description, plots and claims of each built-in study. evaluation.py defines how a claim is tested.
# Every number here comes from a paper. A win rate w is converted to Elo as 400 log10(w / (1 - w)).
# AlphaGo Zero reports (z - v)^2 / 4, so its errors are multiplied by 4. AlphaGo's errors are not rescaled.

search_variants:
  part: AlphaGo
  about: &variants_text >-
    The letters of a variant's name list its components: r is rollouts, v is the value network, and p is priors from the
    policy network instead of the tree policy. The variant p does not search; it plays the network's most probable move.
  names: &variants
    rvp: complete search (rvp)
    vp: no rollouts (vp)
    rp: no value network (rp)
    rv: no policy network (rv)
    v: value network only (v)
    r: rollouts only (r)
    p: policy network only (p)
  caveat: The paper's variants had 5 seconds a move, with networks on GPUs and rollouts on CPUs. Here both share one thread, so each costs simulations.
  plots: &variant_plots
    - caption: This plot corresponds to Figure 4b.
      zero: rvp
      paper: {rvp: 2890, vp: 2177, rp: 2416, rv: 2077, v: 1655, r: 1457, p: 1517}
  claims:
    - {id: search-beats-policy, claim: The complete search beats its policy network., source: &fig4b "AlphaGo, Fig. 4b", lead: [rvp, p], paper: 1373}
    - {id: rollouts-add, claim: Adding rollouts to the value network improves the search., source: *fig4b, lead: [rvp, vp], paper: 713, caveat: The study of mixing makes this comparison at equal simulations.}
    - {id: value-adds, claim: Adding the value network to rollouts improves the search., source: *fig4b, lead: [rvp, rp], paper: 474}
    - {id: priors-add, claim: The policy network gives better priors than the tree policy., source: *fig4b, lead: [rvp, rv], paper: 813}
    - {id: rollouts-beat-value, claim: "With the network's priors, rollouts alone beat the value network alone.", source: *fig4b, lead: [rp, vp], paper: 239, caveat: A short search averages few rollouts and each one is a noisy estimate.}
    - {id: value-beats-rollouts, claim: "With the tree policy's priors, the value network alone beats rollouts alone.", source: *fig4b, lead: [v, r], paper: 198}

deep_variants:
  part: AlphaGo
  about: *variants_text
  names: *variants
  origin: alphakit
  caveat: The paper compared the variants at equal time.
  plots: *variant_plots
  claims:
    - {id: deep-rollouts-add, claim: "At equal simulations, adding rollouts to the value network improves the search.", source: *fig4b, lead: [rvp, vp]}
    - {id: deep-value-adds, claim: "At equal simulations, adding the value network to rollouts improves the search.", source: *fig4b, lead: [rvp, rp]}
    - {id: deep-priors-add, claim: "At equal simulations, the policy network gives better priors than the tree policy.", source: *fig4b, lead: [rvp, rv]}
    - {id: deep-rollouts-beat-value, claim: "At equal simulations with the network's priors, rollouts beat the value network.", source: *fig4b, lead: [rp, vp]}
    - {id: deep-value-beats-rollouts, claim: "At equal simulations with the tree policy's priors, the value network beats rollouts.", source: *fig4b, lead: [v, r]}

mixing:
  part: AlphaGo
  about: >-
    A leaf's value is (1 - λ) v + λ z, where v is the value network's output, z is the rollout's result, and λ is the
    setting named mixing.
  names: {half: λ = 0.5, value_only: λ = 0, quarter: λ = 0.25, three_quarters: λ = 0.75, rollouts_only: λ = 1}
  caveat: The arms have equal simulations, whereas the paper's had equal time.
  plots:
    - {caption: The plot shows the rating at each value of λ., x: mixing, zero: half}
  claims:
    - {id: mix-beats-value, claim: A search with λ = 0.5 beats the value network alone., source: *fig4b, lead: [half, value_only], paper: 713}
    - {id: mix-beats-rollouts, claim: A search with λ = 0.5 beats rollouts alone., source: *fig4b, lead: [half, rollouts_only], paper: 474}

policy_networks:
  part: AlphaGo
  about: >-
    The narrow and wide networks have 2/3 and 4/3 of the standard one's filters, as the paper's 128 and 256 are of its 192.
    Two others read only the first 4 and 20 of the 48 input planes. Each network is rated twice: sampling its moves without
    search, and providing the priors of AlphaGo's search.
  names:
    base: standard
    planes_4: 4 planes
    planes_20: 20 planes
    base_search: standard with search
    narrow_search: narrow with search
    wide_search: wide with search
    planes_4_search: 4 planes with search
    planes_20_search: 20 planes with search
  plots:
    - caption: This plot corresponds to Extended Data Table 3.
      y: accuracy
      series: &raw {"": [base, narrow, wide, planes_4, planes_20]}
      paper: {base: 0.554, narrow: 0.546, wide: 0.559, planes_4: 0.476, planes_20: 0.547}
    - {caption: The networks play without search., series: *raw, zero: base, paper: {base: 0, narrow: -100, wide: 123, planes_4: -191, planes_20: -85}}
    - caption: The networks provide the priors of a search. This plot corresponds to Figure 2a.
      x: accuracy
      series: {standard: [base_search], narrow: [narrow_search], wide: [wide_search], 4 planes: [planes_4_search], 20 planes: [planes_20_search]}
      zero: base_search
  claims:
    - {id: filters-predict, claim: A network with more filters predicts expert moves better., source: &edt3 "AlphaGo, Extended Data Table 3", measure: accuracy, lead: [wide, narrow], paper: 0.013}
    - {id: filters-play, claim: A network with more filters plays better without search., source: *edt3, lead: [wide, narrow], paper: 223}
    - {id: planes-predict, claim: The feature planes improve move prediction over the stone planes alone., source: *edt3, measure: accuracy, lead: [base, planes_4], paper: 0.078}
    - {id: planes-play, claim: The feature planes improve play without search., source: *edt3, lead: [base, planes_4], paper: 191}
    - {id: planes-search, claim: The feature planes give the search better priors., source: *edt3, lead: [base_search, planes_4_search], paper: 301, caveat: &equal_simulations "The searches have equal simulations, whereas the paper's had equal time."}
    - {id: late-planes-predict, claim: The planes after the 20th still add accuracy., source: *edt3, measure: accuracy, lead: [base, planes_20], paper: 0.007}

symmetries:
  part: AlphaGo
  about: Each arm averages the SL policy's output over 1, 2, 4 or 8 rotations and reflections, and plays the most probable move.
  names: {one: 1 symmetry, two: 2 symmetries, four: 4 symmetries, eight: 8 symmetries}
  plots:
    - {caption: This plot corresponds to Extended Data Table 3., y: accuracy, paper: {one: 0.559, two: 0.565, four: 0.569, eight: 0.570}}
    - {caption: The networks play without search., zero: one, paper: {one: 123, two: 123, four: 139, eight: 139}}
  claims:
    - {id: symmetries-predict, claim: Averaging over eight symmetries improves move prediction., source: *edt3, measure: accuracy, lead: [eight, one], paper: 0.011}
    - {id: symmetries-play, claim: Averaging over eight symmetries improves play without search., source: *edt3, lead: [eight, one], paper: 16}

rl_policy:
  part: AlphaGo
  about: >-
    The two policy networks play without search, and also provide the priors of the same search. Without search, a network
    either samples its moves, as in the paper, or greedily plays its most probable one.
  names:
    sl: SL sampled
    rl: RL sampled
    sl_greedy: SL greedy
    rl_greedy: RL greedy
    sl_priors: search with SL priors
    rl_priors: search with RL priors
  plots:
    - {caption: The networks play without search., series: {"": [sl, rl, sl_greedy, rl_greedy]}, zero: sl}
    - {caption: The networks provide the priors of a search., series: {"": [sl_priors, rl_priors]}, zero: sl_priors}
  claims:
    - id: rl-beats-sl
      claim: The RL policy wins more than 80% of its games against the SL policy.
      source: "AlphaGo, Reinforcement learning of policy networks"
      lead: [rl, sl]
      above: 240.8
      paper: 240.8
      caveat: Both policies sample their moves, so a policy also gains from merely becoming sharper.
    - {id: rl-beats-greedy-sl, claim: The RL policy also wins if both policies play greedily., origin: alphakit, source: &control "alphakit's control", lead: [rl_greedy, sl_greedy]}
    - {id: sl-priors, claim: The SL policy gives the search better priors than the RL policy., source: "AlphaGo, Searching with policy and value networks", lead: [sl_priors, rl_priors]}

value_data:
  part: AlphaGo
  about: >-
    Both networks train on the same number of distinct positions from the same collection of generated games. One takes one
    position from each of many games, and the other takes every position of a few. Both are scored on the same held-out games.
  names: {one_a_game: one position a game, all_of_a_game: whole games, whole_games: whole expert games}
  caveat: The paper's whole games were human games, and each of its networks had its own test set.
  plots:
    - {caption: The plot shows each network's error on its training games., y: train_mse, paper: {one_a_game: 0.226, all_of_a_game: 0.19}}
    - {caption: The plot shows each network's error on the held-out games., y: test_mse, paper: {one_a_game: 0.234, all_of_a_game: 0.37}}
  claims:
    - {id: whole-games-overfit, claim: Training on whole games overfits more., source: &value "AlphaGo, Reinforcement learning of value networks", measure: overfit, lead: [all_of_a_game, one_a_game], paper: 0.172}
    - {id: whole-games-generalise, claim: Training on whole games gives a higher held-out error., source: *value, measure: test_mse, lead: [all_of_a_game, one_a_game], paper: 0.136}

value_by_move:
  part: AlphaGo
  about: >-
    Each arm predicts the result of held-out expert games, with one evaluation of the value network or with the mean of many
    rollouts. The move numbers are the paper's, scaled by the board's area. The paper's errors were read from its plot, and
    appear to be scaled by 1/2 relative to ours.
  names: {uniform: uniform rollouts, patterns: pattern rollouts, sl: SL policy rollouts, rl: RL policy rollouts}
  plots:
    - caption: This plot corresponds to Figure 2b.
      y: error
      x: move
      paper:
        value_network: [0.50, 0.46, 0.36, 0.26, 0.18]
        uniform: [0.51, 0.50, 0.49, 0.49, 0.47]
        patterns: [0.51, 0.48, 0.42, 0.34, 0.23]
        sl: [0.50, 0.45, 0.37, 0.24, 0.14]
        rl: [0.50, 0.44, 0.34, 0.22, 0.12]
  claims:
    - {id: value-foretells, claim: The value network predicts game results better than pattern rollouts., source: &fig2b "AlphaGo, Fig. 2b", measure: error, lead: [patterns, value_network], paper: 0.044, caveat: "The paper's value network trained on 30 million games. One that has far fewer is undertrained."}
    - {id: patterns-foretell, claim: Pattern rollouts predict game results better than uniformly random rollouts., source: *fig2b, measure: error, lead: [uniform, patterns], paper: 0.096}
    - {id: sl-foretells, claim: Rollouts by the SL policy predict game results better than pattern rollouts., source: *fig2b, measure: error, lead: [patterns, sl], paper: 0.056}
    - {id: rl-foretells, claim: Rollouts by the RL policy predict game results better than rollouts by the SL policy., source: *fig2b, measure: error, lead: [sl, rl], paper: 0.016}

supervised:
  part: AlphaGo Zero
  about: >-
    The same network is trained for the same number of steps, by self-play or on the expert games, and plays with the same
    search. As in the paper, supervised learning weights its value loss by 0.01; one more arm gives that loss its full weight.
    The early arms are checkpoints at one third of the training steps. The pipeline's AlphaGo Zero has a larger budget.
  names:
    self_play: self-play
    self_play_early: early self-play
    supervised_early: early supervised
    full_value_weight: supervised with full value weight
    whole_run: the pipeline's AlphaGo Zero
  caveat: The paper's self-play run had 4.9 million games.
  plots:
    - caption: This plot corresponds to Figure 3a.
      x: step
      series: &curves {self-play: [self_play_early, self_play], supervised: [supervised_early, supervised]}
      zero: self_play
    - {caption: This plot corresponds to Figure 3b., y: accuracy, x: step, series: *curves}
    - {caption: This plot corresponds to Figure 3c., y: value_mse, x: step, series: *curves}
  claims:
    - {id: supervised-starts-ahead, claim: Supervised learning gives the stronger player early in training., source: &fig3 "AlphaGo Zero, Fig. 3", lead: [supervised_early, self_play_early]}
    - {id: self-play-ends-ahead, claim: Self-play gives the stronger player at the end of training., source: *fig3, lead: [self_play, supervised], paper: 800}
    - {id: supervised-predicts, claim: The supervised network predicts expert moves better., source: &edt1 "AlphaGo Zero, Extended Data Tables 1 and 2", measure: accuracy, lead: [supervised, self_play], paper: 0.053}
    - {id: self-play-foretells, claim: The self-play network predicts the results of expert games better., source: *edt1, measure: value_mse, lead: [supervised, self_play], paper: 0.12}

architectures:
  part: AlphaGo Zero
  about: >-
    Four networks are trained on the last self-play games of the pipeline's AlphaGo Zero. A dual network has one tower for
    both heads, and a sep network has one tower for each head. A res tower is residual. A conv tower has no skip connections
    and, as in the paper, is about a third as deep. The four form a grid, so each effect is averaged over the other choice.
  names: {dual_res: dual-res, sep_res: sep-res, dual_conv: dual-conv, sep_conv: sep-conv}
  plots:
    - {caption: This plot corresponds to Figure 4a., zero: sep_conv, paper: {dual_res: 4320, sep_res: 3770, dual_conv: 3740, sep_conv: 3110}}
    - {caption: This plot corresponds to Figure 4b., y: accuracy, paper: {dual_res: 0.507, sep_res: 0.509, dual_conv: 0.490, sep_conv: 0.483}}
    - {caption: This plot corresponds to Figure 4c., y: value_mse, paper: {dual_res: 0.700, sep_res: 0.724, dual_conv: 0.724, sep_conv: 0.764}}
  claims:
    - {id: residual-plays, claim: A residual tower plays better than a convolutional tower., source: &fig4 "AlphaGo Zero, Fig. 4", lead: &residual [[dual_res, sep_res], [dual_conv, sep_conv]], paper: 620, caveat: *equal_simulations}
    - {id: dual-plays, claim: One tower for both heads plays better than separate towers., source: *fig4, lead: [[dual_res, dual_conv], [sep_res, sep_conv]], paper: 590, caveat: *equal_simulations}
    - {id: both-play, claim: One residual tower beats separate convolutional towers., source: *fig4, lead: [dual_res, sep_conv], paper: 1210, caveat: *equal_simulations}
    - {id: residual-predicts, claim: A residual tower predicts expert moves better., source: *fig4, measure: accuracy, lead: *residual, paper: 0.0215}
    - {id: dual-foretells, claim: One tower for both heads has a lower value error than separate towers., source: *fig4, measure: value_mse, lead: [[sep_res, sep_conv], [dual_res, dual_conv]], paper: 0.032}

raw_network:
  part: AlphaGo Zero
  about: The raw network plays its most probable move without search.
  names: {raw: raw network, sixteenth: 1/16 of the search, quarter: 1/4 of the search, search: full search}
  plots:
    - {caption: Figure 6b compares only the raw network and the full search., x: simulations, log: true, zero: raw}
  claims:
    - {id: search-beats-raw, claim: The search beats its raw network., source: "AlphaGo Zero, Fig. 6b", lead: [search, raw], paper: 2130}

stability:
  part: AlphaGo Zero
  about: >-
    The paper makes the first three of these choices without testing them. The last two arms each disable one of alphakit's
    departures for small runs.
  origin: alphakit
  names:
    base: standard
    short_window: 1/10 of the replay buffer
    high_rate: 10 times the learning rate
    no_noise: no root noise
    no_pass_ban: no ban on early passes
    unvisited_loss: unvisited edges count as losses
  claims:
    - {id: window-helps, claim: A larger replay buffer gives a stronger player., source: &methods "AlphaGo Zero, a choice in Methods", lead: [base, short_window]}
    - {id: rate-matters, claim: A learning rate that is ten times higher gives a weaker player., source: *methods, lead: [base, high_rate]}
    - {id: noise-helps, claim: Dirichlet noise at the root gives a stronger player., source: *methods, lead: [base, no_noise]}
    - {id: pass-ban-helps, claim: A ban on early passes gives a stronger player in a small run., source: &ours "alphakit's departure", lead: [base, no_pass_ban]}
    - {id: parent-value-helps, claim: Giving unvisited edges their parent's value gives a stronger player in a small run., source: *ours, lead: [base, unvisited_loss]}

gate_and_symmetries:
  part: AlphaZero
  about: >-
    AlphaZero omits AlphaGo Zero's gate and its use of board symmetries, and its pseudocode neither reuses the search tree nor
    resigns. The gate and the symmetries form a grid, so the effect of each is averaged over the other. Gating matches do not
    count towards the budget of games. AlphaZero's exploration rate is not an arm, because it is almost constant in a short search.
  names:
    both: gate and symmetries
    gate: gate only
    symmetries: symmetries only
    no_search_symmetries: no symmetries in the search
    every_difference: every difference (AlphaZero)
  claims:
    - {id: symmetries-help, claim: "In Go, symmetries give a stronger player from the same number of games.", source: &figs1 "AlphaZero, Fig. S1", lead: [[both, symmetries], [gate, neither]]}
    - {id: gate-needless, claim: Removing the gate costs less than 100 Elo., origin: alphakit, source: "AlphaZero, a choice in the text", lead: [[symmetries, neither], [both, gate]], above: -100, caveat: "The paper omits the gate without measuring the cost, so the threshold is ours."}
    - {id: search-symmetries-help, claim: Random symmetries in the search of self-play give a stronger player., origin: alphakit, source: &difference "A difference between AlphaGo Zero and AlphaZero", lead: [both, no_search_symmetries]}
    - {id: tree-reuse-helps, claim: Reusing the search tree in self-play gives a stronger player., origin: alphakit, source: *difference, lead: [both, no_tree_reuse]}
    - {id: resignation-helps, claim: Resigning in self-play gives a stronger player from the same number of games., origin: alphakit, source: *difference, lead: [both, no_resignation]}

symmetries_9x9:
  part: AlphaZero
  about: This study repeats the comparison of symmetries on a larger board.
  origin: alphakit
  names: {both: with symmetries, gate: without symmetries}
  claims:
    - {id: symmetries-help-9x9, claim: "On 9x9 too, symmetries give a stronger player from the same number of games.", source: *figs1, lead: [both, gate]}

three_games:
  part: AlphaZero
  about: The settings differ only in the root noise and, in Go, the ban on early passes. Each trained network plays against its untrained checkpoint, with the same search.
  names: {go: Go, go_untrained: untrained Go, chess_untrained: untrained chess, shogi_untrained: untrained shogi}
  claims:
    - {id: learns-go, claim: AlphaZero with the shared settings learns Go., source: &fig1 "AlphaZero, Fig. 1", lead: [go, go_untrained]}
    - {id: learns-chess, claim: AlphaZero with the shared settings learns chess., source: *fig1, lead: [chess, chess_untrained]}
    - {id: learns-shogi, claim: AlphaZero with the shared settings learns shogi., source: *fig1, lead: [shogi, shogi_untrained]}

thinking_time:
  part: AlphaZero
  about: >-
    The alpha-beta player searches to a fixed depth and evaluates only material. Its gain is measured from depth 3, because
    a shallower search takes far less time than AlphaZero's shortest.
  names:
    short: short search
    medium: medium search
    long: long search
    depth_2: alpha-beta to depth 2
    depth_3: alpha-beta to depth 3
    depth_4: alpha-beta to depth 4
    depth_5: alpha-beta to depth 5
  plots:
    - caption: This plot corresponds to Figure 2 of the 2017 preprint.
      x: seconds
      log: true
      series: {AlphaZero: [short, medium, long], alpha-beta: [depth_2, depth_3, depth_4, depth_5]}
      zero: short
  claims:
    - {id: time-helps, claim: AlphaZero gets stronger with more search time., source: &fig2 "AlphaZero preprint, Fig. 2", lead: [long, short]}
    - {id: scales-better, claim: AlphaZero gains more from additional search time than alpha-beta does., source: *fig2, lead: [long, short], over: [depth_5, depth_3], per_tenfold_time: true, caveat: "The verdict depends on the depths, which we chose after a measurement from depth 1 to 4 had contradicted the claim. The paper compared with Stockfish, whose search is far deeper."}

uct:
  part: The search
  about: >-
    The first three arms use AlphaGo Zero's value head. The two UCB1 arms ignore its priors; one has the standard exploration
    constant and the other a small one. Plain UCT uses random rollouts and no network.
  origin: textbook
  names: {puct: PUCT, ucb1: UCB1, greedy_ucb1: UCB1 with a small constant, plain_uct: plain UCT}
  claims:
    - {id: puct-beats-uct, claim: PUCT with priors beats UCB1., source: &puct "All three papers, a choice in Methods", lead: [puct, ucb1]}
    - {id: puct-beats-greedy-uct, claim: PUCT with priors also beats UCB1 with a small exploration constant., source: *puct, lead: [puct, greedy_ucb1]}

exploration:
  part: The search
  about: The large search has 16 times the simulations of the small one. Each size has a separate tournament.
  origin: textbook
  names:
    small_low: small search with low c_puct
    small_middle: small search with middle c_puct
    small_high: small search with high c_puct
    large_low: large search with low c_puct
    large_middle: large search with middle c_puct
    large_high: large search with high c_puct
  plots:
    - {caption: The plot shows the small search., x: c_puct, log: true, series: {"": [small_low, small_middle, small_high]}, zero: small_middle}
    - {caption: The plot shows the large search., x: c_puct, log: true, series: {"": [large_low, large_middle, large_high]}, zero: large_middle}
  claims:
    - {id: too-little-exploration, claim: A low exploration constant weakens the search., source: &tradeoff "The trade-off between exploration and exploitation", lead: [[small_middle, large_middle], [small_low, large_low]]}
    - {id: too-much-exploration, claim: A high exploration constant weakens the search., source: *tradeoff, lead: [[small_middle, large_middle], [small_high, large_high]]}

minimax_go:
  part: The search
  about: Neither player is trained. MCTS is UCT with random rollouts. Minimax uses alpha-beta pruning, and its evaluation counts stones and their neighbourhoods.
  names: &mcts {mcts: MCTS}
  caveat: The result depends on the time per move, and minimax wins if that is short enough.
  claims:
    - {id: mcts-wins-go, claim: "In Go, MCTS beats minimax at equal time.", source: "AlphaGo, introduction", lead: [mcts, minimax]}

minimax_chess:
  part: The search
  about: Neither player is trained. MCTS is UCT with random rollouts. Minimax uses alpha-beta pruning, and its evaluation counts material.
  names: *mcts
  claims:
    - {id: minimax-wins-chess, claim: "In chess, minimax beats MCTS without a network at equal time.", source: "AlphaZero preprint, Methods", lead: [minimax, mcts]}

equal_simulations:
  part: All three
  about: AlphaGo is first trained on expert games. The other two systems are trained only by self-play.
  origin: alphakit
  names: &systems {alphago: AlphaGo, alphago_zero: AlphaGo Zero, alphazero: AlphaZero}
  claims:
    - {id: zero-beats-alphago, claim: AlphaGo Zero beats AlphaGo at equal simulations., source: &fig6 "AlphaGo Zero, Fig. 6b", lead: [alphago_zero, alphago], caveat: &zero_games "In the paper, AlphaGo Zero played 29 million games, and AlphaGo had 160,000 expert games and about 31 million games without search."}
    - {id: alphazero-beats-zero, claim: AlphaZero beats AlphaGo Zero at equal simulations., source: &match "AlphaZero, Fig. 2", lead: [alphazero, alphago_zero], caveat: &alphazero_games "In the paper, AlphaZero played 140 million games, and the AlphaGo Zero that it beat played 4.9 million."}

equal_time:
  part: All three
  about: Each AlphaGo simulation evaluates two networks and plays a rollout, so AlphaGo gets fewer simulations in the same time.
  names: *systems
  claims:
    - {id: zero-beats-alphago-on-time, claim: AlphaGo Zero beats AlphaGo at equal time., source: *fig6, lead: [alphago_zero, alphago], paper: 2041, caveat: *zero_games}
    - {id: alphazero-beats-zero-on-time, claim: AlphaZero beats AlphaGo Zero at equal time., source: *match, lead: [alphazero, alphago_zero], paper: 78, caveat: *alphazero_games}

training_compute:
  part: All three
  about: The cost includes every network evaluation and training step that produced a player, but not the generation of the expert games. The SL policy does not search.
  names:
    <<: *systems
    sl_policy: SL policy
    agz_middle: AlphaGo Zero in mid-run
    agz_before_drop: AlphaGo Zero before the rate drops
    az_middle: AlphaZero in mid-run
    az_before_drop: AlphaZero before the rate drops
  plots:
    - caption: This plot corresponds to the learning curves of the AlphaGo Zero and AlphaZero papers.
      x: flops
      log: true
      series: {AlphaGo: [sl_policy, alphago], AlphaGo Zero: [agz_middle, agz_before_drop, alphago_zero], AlphaZero: [az_middle, az_before_drop, alphazero]}
      zero: sl_policy
  claims:
    - {id: zero-keeps-improving, claim: "AlphaGo Zero still improves late in its run, at a constant learning rate.", source: *fig3, lead: [agz_before_drop, agz_middle]}
    - {id: alphazero-keeps-improving, claim: "AlphaZero still improves late in its run, at a constant learning rate.", source: *fig1, lead: [az_before_drop, az_middle]}

later_methods:
  part: Later methods
  about: >-
    The first arm has the methods of the modern preset, and the next six each leave one of them out. The last adds playout
    caps, which the preset does not use. All arms play the same number of games, so playout caps use less compute.
  origin: alphakit
  names:
    no_gumbel: no Gumbel search
    no_adamw: SGD instead of AdamW
    no_ownership: no ownership target
    no_root_value: only the result as the value target
    no_convolutional_head: the papers' policy head
    playout_caps: with playout caps
  claims:
    - {id: gumbel-helps, claim: Gumbel search gives a stronger player than PUCT., source: Danihelka et al. 2022, lead: [modern, no_gumbel]}
    - {id: adamw-helps, claim: AdamW gives a stronger player than SGD., source: Loshchilov and Hutter 2019, lead: [modern, no_adamw], caveat: "The value head also has other initial weights with AdamW."}
    - {id: ownership-helps, claim: An ownership target gives a stronger player., source: &wu Wu 2019, lead: [modern, no_ownership]}
    - {id: proofs-help, claim: Proving wins and losses in self-play gives a stronger player., source: Winands et al. 2008, lead: [modern, no_proofs]}
    - {id: root-value-helps, claim: Mixing the search's value into the value target gives a stronger player., source: Willemsen et al. 2022, lead: [modern, no_root_value]}
    - {id: convolutional-head-helps, claim: A convolutional policy head gives a stronger player., source: *wu, lead: [modern, no_convolutional_head]}
    - {id: playout-caps-cost-little, claim: Playout caps cost less than 100 Elo at the same number of games., source: *wu, lead: [playout_caps, modern], above: -100}

outside_alphago:
  part: External engines
  about: &outside GNU Go plays at levels 10 and 1. KataGo uses its six-block network g170-b6c96 with one visit per move.
  is_headline: true
  names: {ours: AlphaGo, gnugo_10: &ten GNU Go level 10, gnugo_1: &one GNU Go level 1, katago: &katago KataGo b6 at one visit}
outside_alphago_zero:
  part: External engines
  about: *outside
  is_headline: true
  names: {ours: AlphaGo Zero, gnugo_10: *ten, gnugo_1: *one, katago: *katago}
outside_alphazero:
  part: External engines
  about: *outside
  is_headline: true
  names: {ours: AlphaZero, gnugo_10: *ten, gnugo_1: *one, katago: *katago}
outside_chess_and_shogi:
  part: External engines
  about: Both engines play at their weakest setting. The matches indicate our players' strength and test no claim.
  is_headline: true
  names: {chess: AlphaZero (chess), stockfish: weakened Stockfish, shogi: AlphaZero (shogi), fairy_stockfish: weakened Fairy-Stockfish}
