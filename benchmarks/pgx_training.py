"""Train on 9x9 Go with the recipe of pgx's AlphaZero example (Koyamada et al. 2023), on pgx + mctx.

    taskset -c 0 benchmarks/.peers/bin/python benchmarks/pgx_training.py OUTPUT_DIRECTORY

Each iteration plays 256 plies in every slot with Gumbel search at 32 simulations, and then makes one pass
over those positions with Adam at 0.001. The example's batch sizes, 1,024 games and 4,096 positions, are for
GPUs. Both are divided by 64 here, which keeps its 64 updates in an iteration. The network is AlphaGo Zero's,
and its arrays have the names and layouts of `DualNetwork.state_dict()`. The same command resumes a run.
"""

import argparse
import itertools
import json
import pickle
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import jax
import mctx
import numpy as np
import optax
import pgx
from jax import numpy as jnp
from pgx.experimental import auto_reset

GAME = pgx.make("go_9x9")  # The komi is 7.5.
BLOCKS, FILTERS, HIDDEN_UNITS = 4, 32, 64
SIMULATIONS, PLIES_PER_ITERATION = 32, 256
OPTIMIZER = optax.adam(0.001)
BATCH_NORM_DECAY, BATCH_NORM_EPSILON = 0.9, 1e-5
TRAINING_FLOPS_MULTIPLIER = 3
REFERENCE_ACTIONS = (1, 0, 9, 60, 24, 81, 47, 11, 33, 58, 40, 66)
"""A game with a capture and a pass. A checkpoint has its outputs after each move, to verify conversions."""

Arrays = dict[str, jax.Array]


class Network(NamedTuple):
    weights: Arrays
    statistics: Arrays
    """The running means and variances of batch normalization."""


class Examples(NamedTuple):
    observations: jax.Array
    policies: jax.Array
    outcomes: jax.Array
    has_outcome: jax.Array
    """False in the games that were unfinished at the end of the iteration."""


@dataclass
class TrainingState:
    network: Network
    optimizer_state: optax.OptState
    iteration: int = 0
    games: int = 0
    flops: int = 0
    cpu_seconds: float = 0.0


def get_weight_shapes() -> dict[str, tuple[int, ...]]:
    rows, columns, plane_count = GAME.observation_shape
    shapes: dict[str, tuple[int, ...]] = {"tower.0": (FILTERS, plane_count, 3, 3)}
    for block, layer in itertools.product(range(1, BLOCKS + 1), ("first", "second")):
        shapes[f"tower.{block}.{layer}"] = (FILTERS, FILTERS, 3, 3)
    return shapes | {
        "policy_head.0": (2, FILTERS, 1, 1),
        "policy_head.1": (GAME.num_actions, 2 * rows * columns),
        "value_head.0": (1, FILTERS, 1, 1),
        "value_head.1": (HIDDEN_UNITS, rows * columns),
        "value_head.2": (1, HIDDEN_UNITS),
    }


def count_forward_flops() -> int:
    """Return the FLOPs of one evaluation, counted as in alphakit's model cards."""
    point_count = GAME.num_actions - 1
    return sum(
        2 * int(np.prod(shape)) * (point_count if len(shape) == 4 else 1)
        for shape in get_weight_shapes().values()
    )


def create_network(seed: int) -> Network:
    """Return an untrained network with Haiku's default initialization, which the example uses."""
    network, shapes = Network({}, {}), get_weight_shapes()
    keys = jax.random.split(jax.random.key(seed), len(shapes))
    for key, (name, shape) in zip(keys, shapes.items(), strict=True):
        fan_in, zeros, ones = float(np.prod(shape[1:])), jnp.zeros(shape[0]), jnp.ones(shape[0])
        network.weights[f"{name}.linear.weight"] = (
            jax.random.truncated_normal(key, -2, 2, shape) / fan_in**0.5
        )
        if len(shape) == 4:
            network.weights.update({f"{name}.norm.weight": ones, f"{name}.norm.bias": zeros})
            network.statistics.update({f"{name}.norm.running_mean": zeros, f"{name}.norm.running_var": ones})
        else:
            network.weights[f"{name}.linear.bias"] = zeros
    return network


def apply_network(
    network: Network, observations: jax.Array, *, is_training: bool = False
) -> tuple[jax.Array, jax.Array, Arrays]:
    """Return the logits [batch, actions], the values [batch], and the updated running statistics."""
    weights, statistics = network.weights, dict(network.statistics)

    def apply_convolution(x: jax.Array, name: str) -> jax.Array:
        kernel = weights[f"{name}.linear.weight"].transpose(2, 3, 1, 0)
        x = jax.lax.conv_general_dilated(
            x, kernel, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
        )
        keys = f"{name}.norm.running_mean", f"{name}.norm.running_var"
        mean, variance = (statistics[key] for key in keys)
        if is_training:
            mean, variance = x.mean((0, 1, 2)), x.var((0, 1, 2))
            for key, batch_value in zip(keys, (mean, variance), strict=True):
                statistics[key] = BATCH_NORM_DECAY * statistics[key] + (1 - BATCH_NORM_DECAY) * batch_value
        scale = weights[f"{name}.norm.weight"] * jax.lax.rsqrt(variance + BATCH_NORM_EPSILON)
        return x * scale + (weights[f"{name}.norm.bias"] - mean * scale)

    def apply_dense(x: jax.Array, name: str) -> jax.Array:
        return x.reshape(len(x), -1) @ weights[f"{name}.linear.weight"].T + weights[f"{name}.linear.bias"]

    relu = jax.nn.relu
    x = relu(apply_convolution(observations.astype(jnp.float32), "tower.0"))
    for block in range(1, BLOCKS + 1):
        hidden = relu(apply_convolution(x, f"tower.{block}.first"))
        x = relu(x + apply_convolution(hidden, f"tower.{block}.second"))
    logits = apply_dense(relu(apply_convolution(x, "policy_head.0")), "policy_head.1")
    hidden = relu(apply_dense(relu(apply_convolution(x, "value_head.0")), "value_head.1"))
    return logits, jnp.tanh(apply_dense(hidden, "value_head.2")).ravel(), statistics


def get_mover_rewards(states: pgx.State, next_states: pgx.State) -> jax.Array:
    return jnp.take_along_axis(next_states.rewards, states.current_player[:, None], 1).ravel()


def simulate_actions(
    network: Network, _key: jax.Array, actions: jax.Array, states: pgx.State
) -> tuple[mctx.RecurrentFnOutput, pgx.State]:
    next_states = jax.vmap(GAME.step)(states, actions)
    logits, values, _ = apply_network(network, next_states.observation)
    logits -= logits.max(-1, keepdims=True)
    is_active = 1.0 - next_states.terminated
    output = mctx.RecurrentFnOutput(
        reward=get_mover_rewards(states, next_states),
        discount=-is_active,
        prior_logits=jnp.where(next_states.legal_action_mask, logits, jnp.finfo(jnp.float32).min),
        value=values * is_active,
    )
    return output, next_states


def play_iteration(network: Network, key: jax.Array, slot_count: int) -> tuple[Examples, jax.Array]:
    """Return the examples of one iteration in random order, and the number of finished games."""

    def play_ply(states: pgx.State, ply_key: jax.Array) -> tuple[pgx.State, tuple[jax.Array, ...]]:
        keys = jax.random.split(ply_key, slot_count + 1)
        logits, values, _ = apply_network(network, states.observation)
        root = mctx.RootFnOutput(prior_logits=logits, value=values, embedding=states)
        output = mctx.gumbel_muzero_policy(
            network, keys[0], root, simulate_actions, SIMULATIONS, ~states.legal_action_mask
        )
        next_states = jax.vmap(auto_reset(GAME.step, GAME.init))(states, output.action, keys[1:])
        rewards = get_mover_rewards(states, next_states)
        return next_states, (states.observation, output.action_weights, rewards, next_states.terminated)

    def propagate_outcomes(later: jax.Array, ply: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        rewards, is_terminal = ply
        outcomes = jnp.where(is_terminal, rewards, -later)
        return outcomes, outcomes

    start_key, play_key, shuffle_key = jax.random.split(key, 3)
    states = jax.vmap(GAME.init)(jax.random.split(start_key, slot_count))
    _, (observations, policies, rewards, is_terminal) = jax.lax.scan(
        play_ply, states, jax.random.split(play_key, PLIES_PER_ITERATION)
    )
    _, outcomes = jax.lax.scan(
        propagate_outcomes, jnp.zeros(slot_count), (rewards, is_terminal), reverse=True
    )
    has_outcome = jax.lax.cumsum(is_terminal.astype(jnp.int32), reverse=True) > 0
    order = jax.random.permutation(shuffle_key, outcomes.size)
    columns = observations, policies, outcomes, has_outcome
    return Examples(*(x.reshape(-1, *x.shape[2:])[order] for x in columns)), is_terminal.sum()


def update_network(
    network: Network, optimizer_state: optax.OptState, batch: Examples
) -> tuple[Network, optax.OptState, jax.Array]:
    """Take one optimizer step. The last result holds the policy loss and the value loss."""

    def compute_loss(weights: Arrays) -> tuple[jax.Array, tuple[Arrays, jax.Array]]:
        logits, values, statistics = apply_network(
            network._replace(weights=weights), batch.observations, is_training=True
        )
        policy_loss = optax.softmax_cross_entropy(logits, batch.policies).mean()
        value_loss = (optax.l2_loss(values, batch.outcomes) * batch.has_outcome).mean()
        return policy_loss + value_loss, (statistics, jnp.stack([policy_loss, value_loss]))

    gradients, (statistics, losses) = jax.grad(compute_loss, has_aux=True)(network.weights)
    updates, optimizer_state = OPTIMIZER.update(gradients, optimizer_state)
    return Network(optax.apply_updates(network.weights, updates), statistics), optimizer_state, losses


def save_checkpoint(path: Path, state: TrainingState) -> None:
    position, observations, apply_action = GAME.init(jax.random.key(0)), [], jax.jit(GAME.step)
    for action in REFERENCE_ACTIONS:
        position = apply_action(position, jnp.int32(action))
        observations.append(position.observation)
    logits, values, _ = jax.jit(apply_network)(state.network, jnp.stack(observations))
    metadata = {
        "network": {"blocks": BLOCKS, "filters": FILTERS, "hidden": HIDDEN_UNITS},
        "cost": {"cpu_seconds": state.cpu_seconds, "games": state.games, "flops": float(state.flops)},
        "reference": {"actions": REFERENCE_ACTIONS, "logits": logits.tolist(), "values": values.tolist()},
    }
    np.savez(path, metadata=json.dumps(metadata), **state.network.weights, **state.network.statistics)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument(
        "--minutes", type=float, nargs="+", default=[3, 6, 15, 30, 45, 60], help="CPU time of each checkpoint"
    )
    parser.add_argument("--slots", type=int, default=16, help="games that are played together")
    parser.add_argument("--batch-size", type=int, default=64, help="positions in each update")
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    arguments.output_directory.mkdir(parents=True, exist_ok=True)
    state_path, batch_size = arguments.output_directory / "state.pickle", arguments.batch_size
    if state_path.exists():
        state = pickle.loads(state_path.read_bytes())
    else:
        network = create_network(arguments.seed)
        state = TrainingState(network, OPTIMIZER.init(network.weights))

    # Both functions are compiled ahead of time, so that `cpu_seconds` excludes compilation.
    key = jax.random.key(arguments.seed)
    lowered_play = jax.jit(play_iteration, static_argnums=2).lower(state.network, key, arguments.slots)
    batch = Examples(*(jnp.zeros((batch_size, *x.shape[1:]), x.dtype) for x in lowered_play.out_info[0]))
    play = lowered_play.compile()
    update = jax.jit(update_network).lower(state.network, state.optimizer_state, batch).compile()

    position_count = arguments.slots * PLIES_PER_ITERATION
    batch_starts = range(0, position_count - batch_size + 1, batch_size)
    evaluation_count = (SIMULATIONS + 1) * position_count
    evaluation_count += TRAINING_FLOPS_MULTIPLIER * len(batch_starts) * batch_size
    for minutes in sorted(arguments.minutes):
        while state.cpu_seconds < 60 * minutes:
            start_time, losses = time.process_time(), []
            examples, game_count = jax.device_get(
                play(state.network, jax.random.fold_in(key, state.iteration))
            )
            for start in batch_starts:
                batch = Examples(*(x[start : start + batch_size] for x in examples))
                state.network, state.optimizer_state, loss = update(
                    state.network, state.optimizer_state, batch
                )
                losses.append(np.asarray(loss))
            state.cpu_seconds += time.process_time() - start_time
            state.iteration += 1
            state.games += int(game_count)
            state.flops += evaluation_count * count_forward_flops()
            if state.cpu_seconds >= 60 * minutes:
                save_checkpoint(arguments.output_directory / f"iteration{state.iteration:05}.npz", state)
            temporary_path = state_path.with_suffix(".partial")
            temporary_path.write_bytes(pickle.dumps(state))
            temporary_path.replace(state_path)
            policy_loss, value_loss = np.mean(losses, 0)
            print(
                f"iteration {state.iteration}: {state.cpu_seconds:.0f} CPU seconds, {state.games} games, "
                f"policy loss {policy_loss:.3f}, value loss {value_loss:.3f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
