# Each stage depends on its inputs, its sections of params.yaml, and one hash of the code that it imports.
# After you add a game to GAMES, `alphakit init . --upgrade` adds it to each list of games in this file.
vars:
  # The directory that holds alphakit's packages. `alphakit init` sets it in a workspace.
  - code: .

stages:
  # This stage writes the hashes. .user_code holds links to your own modules, such as a network factory.
  code:
    cmd: alphakit stage code
    params: [agz.network, az.go.network, az.chess.network, az.shogi.network, ablation]
    deps:
      - ${code}/alphakit
      - ${code}/alphago
      - ${code}/alphago_zero
      - ${code}/alphazero
      - ${code}/pipelines
      - .user_code
    outs:
      - artifacts/code

  ingest:
    cmd: alphakit stage ingest
    params: [go, expert]
    deps:
      - artifacts/code/ingest
      - ${expert.path}
    outs:
      - artifacts/ingest

  ag_rollout:
    cmd: alphakit stage ag_rollout
    params: [seed, ag_rollout]
    deps:
      - artifacts/code/ag_rollout
      - artifacts/ingest/train.h5
      - artifacts/ingest/test.h5
    outs:
      - artifacts/ag_rollout

  ag_sl:
    cmd: alphakit stage ag_sl
    params: [seed, go, ag_sl]
    deps:
      - artifacts/code/ag_sl
      - artifacts/ingest/train.h5
      - artifacts/ingest/validation.h5
      - artifacts/ingest/test.h5
    outs:
      - artifacts/ag_sl

  ag_rl:
    cmd: alphakit stage ag_rl
    params: [seed, go, ag_rl]
    deps:
      - artifacts/code/ag_rl
      - artifacts/ag_sl/policy.safetensors
      - data/first_pass
    outs:
      - artifacts/ag_rl

  ag_value_data:
    cmd: alphakit stage ag_value_data
    params: [seed, go, ag_value_data]
    deps:
      - artifacts/code/ag_value_data
      - artifacts/ag_sl/policy.safetensors
      - artifacts/ag_rl/policy.safetensors
    outs:
      - artifacts/ag_value_data

  ag_value:
    cmd: alphakit stage ag_value
    params: [seed, go, ag_value]
    deps:
      - artifacts/code/ag_value
      - artifacts/ag_sl/policy.safetensors
      - artifacts/ag_value_data/train.h5
      - artifacts/ag_value_data/test.h5
    outs:
      - artifacts/ag_value

  ag_search:
    cmd: alphakit stage ag_search
    params: [seed, go, ag_search]
    deps:
      - artifacts/code/ag_search
      - artifacts/ag_rollout/patterns.safetensors
      - artifacts/ag_sl/policy.safetensors
      - artifacts/ag_value/value.safetensors
      - artifacts/ag_sl/metrics.json
      - artifacts/ag_rl/metrics.json
      - artifacts/ag_value_data/metrics.json
      - artifacts/ag_value/metrics.json
    outs:
      - artifacts/ag_search

  agz:
    cmd: alphakit stage agz
    params: [seed, go, agz]
    deps:
      - artifacts/code/agz
    outs:
      - artifacts/agz

  az:
    foreach: [go, chess, shogi]
    do:
      cmd: alphakit stage az@${item}
      params: [seed, '${item}', 'az.${item}']
      deps:
        - artifacts/code/az_${item}
      outs:
        - artifacts/az_${item}

  tournament:
    cmd: alphakit stage tournament
    params: [seed, go, chess, shogi, tournament]
    deps:
      - artifacts/code/tournament
      - artifacts/ag_sl
      - artifacts/ag_rl
      - artifacts/ag_search
      - artifacts/agz
      - artifacts/az_go
      - artifacts/az_chess
      - artifacts/az_shogi
    outs:
      - artifacts/tournament

  report:
    cmd: alphakit stage report
    params: [seed, go, chess, shogi, expert, ag_rollout, ag_sl, ag_rl, ag_value_data, ag_value, ag_search, agz, az, tournament, report]
    deps:
      - artifacts/code/report
      - artifacts/ingest
      - artifacts/ag_rollout
      - artifacts/ag_sl
      - artifacts/ag_rl
      - artifacts/ag_value_data
      - artifacts/ag_value
      - artifacts/ag_search
      - artifacts/agz
      - artifacts/az_go
      - artifacts/az_chess
      - artifacts/az_shogi
      - artifacts/tournament
    outs:
      - artifacts/report

  # DVC cannot expand a list into deps, so a study names one or two paths: its first and its last.
  ablation:
    foreach: ${ablation}
    do:
      cmd: alphakit stage ablation@${key}
      params: [seed, go, chess, shogi, 'ablation.${key}', '${item.depends_on.settings}']
      deps:
        - artifacts/code/ablation_${key}
        - ${item.depends_on.paths[0]}
        - ${item.depends_on.paths[-1]}
      outs:
        - artifacts/ablation_${key}
        - artifacts/studies/${key}.json
      metrics:
        - artifacts/study_metrics/${key}.json

  ablation_report:
    cmd: alphakit stage ablation_report
    params: [ablation, ablation_report]
    deps:
      - artifacts/code/ablation_report
      - artifacts/studies
    outs:
      - artifacts/ablation_report

metrics:
  - artifacts/ingest/metrics.json
  - artifacts/ag_rollout/metrics.json
  - artifacts/ag_sl/metrics.json
  - artifacts/ag_rl/metrics.json
  - artifacts/ag_value_data/metrics.json
  - artifacts/ag_value/metrics.json
  - artifacts/ag_search/metrics.json
  - artifacts/agz/metrics.json
  - artifacts/az_go/metrics.json
  - artifacts/az_chess/metrics.json
  - artifacts/az_shogi/metrics.json
  - artifacts/tournament/metrics.json

plots:
  - SL policy accuracy:
      x: step
      y: {artifacts/ag_sl/curve.csv: validation_accuracy}
  - RL policy against its pool:
      x: games
      y: {artifacts/ag_rl/curve.csv: score_against_pool}
  - Value network error:
      x: step
      y: {artifacts/ag_value/curve.csv: held_out_mse}
  - Self-play policy loss:
      x: games
      y: {artifacts/agz/curve.csv: policy_loss, artifacts/az_go/curve.csv: policy_loss}
  - Self-play value loss:
      x: games
      y: {artifacts/agz/curve.csv: value_loss, artifacts/az_go/curve.csv: value_loss}
  - Self-play game length:
      x: games
      y: {artifacts/agz/curve.csv: game_length, artifacts/az_go/curve.csv: game_length}
  - Self-play first player wins:
      x: games
      y: {artifacts/agz/curve.csv: first_player_wins, artifacts/az_go/curve.csv: first_player_wins}
  - Policy loss in games other than Go:
      x: games
      y: {artifacts/az_chess/curve.csv: policy_loss, artifacts/az_shogi/curve.csv: policy_loss}
  - Value loss in games other than Go:
      x: games
      y: {artifacts/az_chess/curve.csv: value_loss, artifacts/az_shogi/curve.csv: value_loss}
  - Draws in games other than Go:
      x: games
      y: {artifacts/az_chess/curve.csv: draws, artifacts/az_shogi/curve.csv: draws}
