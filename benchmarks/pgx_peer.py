"""Time self-play in pgx + mctx, in their faster (Gumbel) mode.

    pgx_peer.py GAME BLOCKS FILTERS SIMULATIONS GAMES

It runs in the virtual environment of peers.txt. For each duration in seconds on standard input, it prints
the simulations per second. The network has AlphaGo Zero's architecture, with batch normalization folded into
the convolutions. It runs in bfloat16 on a GPU and in float32 on a CPU. If FILTERS is 0, no network is
evaluated.
"""

import functools
import itertools
import sys
import time

import jax
import mctx
import pgx
from jax import numpy as jnp
from pgx.experimental import auto_reset

GAME = pgx.make(sys.argv[1])
BLOCKS, FILTERS, SIMULATIONS, GAMES = map(int, sys.argv[2:])
HIDDEN_UNITS = 256
DTYPE = jnp.float32 if jax.default_backend() == "cpu" else jnp.bfloat16


def create_random_weights(blocks: int, filters: int) -> dict[str, jax.Array]:
    if not filters:
        return {}
    rows, columns, planes = GAME.observation_shape
    shapes = {
        f"tower {index}": (3, 3, filters if index else planes, filters) for index in range(2 * blocks + 1)
    }
    shapes |= {"policy": (1, 1, filters, 2), "logits": (2 * rows * columns, GAME.num_actions)}
    shapes |= {
        "value": (1, 1, filters, 1),
        "hidden": (rows * columns, HIDDEN_UNITS),
        "output": (HIDDEN_UNITS, 1),
    }
    initializer = jax.nn.initializers.lecun_normal()
    return {
        name: initializer(jax.random.key(seed), shape).astype(DTYPE)
        for seed, (name, shape) in enumerate(shapes.items())
    }


def evaluate_network(weights: dict[str, jax.Array], games: pgx.State) -> tuple[jax.Array, jax.Array]:
    def apply_convolution(x: jax.Array, name: str) -> jax.Array:
        layout = ("NHWC", "HWIO", "NHWC")
        return jax.lax.conv_general_dilated(x, weights[name], (1, 1), "SAME", dimension_numbers=layout)

    if not weights:
        return jnp.where(games.legal_action_mask, 0.0, jnp.finfo(jnp.float32).min), jnp.zeros(GAMES)
    x = jax.nn.relu(apply_convolution(games.observation.astype(DTYPE), "tower 0"))
    for layer_index in range(1, sum(name.startswith("tower") for name in weights), 2):
        x = jax.nn.relu(
            x
            + apply_convolution(
                jax.nn.relu(apply_convolution(x, f"tower {layer_index}")), f"tower {layer_index + 1}"
            )
        )
    policy, value = (
        jax.nn.relu(apply_convolution(x, head)).reshape(GAMES, -1) for head in ("policy", "value")
    )
    logits = (policy @ weights["logits"]).astype(jnp.float32)
    values = (jax.nn.relu(value @ weights["hidden"]) @ weights["output"]).astype(jnp.float32)
    return jnp.where(games.legal_action_mask, logits, jnp.finfo(jnp.float32).min), jnp.tanh(values).ravel()


def simulate_actions(
    weights: dict[str, jax.Array], _key: jax.Array, actions: jax.Array, states: pgx.State
) -> tuple[mctx.RecurrentFnOutput, pgx.State]:
    next_states = jax.vmap(GAME.step)(states, actions)
    logits, values = evaluate_network(weights, next_states)
    rewards = jnp.take_along_axis(next_states.rewards, states.current_player[:, None], 1).ravel()
    is_active = 1.0 - next_states.terminated
    output = mctx.RecurrentFnOutput(
        reward=rewards, discount=-is_active, prior_logits=logits, value=values * is_active
    )
    return output, next_states


@functools.partial(jax.jit, static_argnums=3)
def play_moves(weights: dict[str, jax.Array], games: pgx.State, seed: int, simulations: int) -> pgx.State:
    keys = jax.random.split(jax.random.key(seed), GAMES + 1)
    logits, values = evaluate_network(weights, games)
    root = mctx.RootFnOutput(prior_logits=logits, value=values, embedding=games)
    policy_output = mctx.gumbel_muzero_policy(
        weights, keys[0], root, simulate_actions, simulations, ~games.legal_action_mask
    )
    return jax.vmap(auto_reset(GAME.step, GAME.init))(games, policy_output.action, keys[1:])


def main() -> None:
    weights, seeds = create_random_weights(BLOCKS, FILTERS), itertools.count()
    games = jax.jit(jax.vmap(GAME.init))(jax.random.split(jax.random.key(0), GAMES))
    for _ in range(2):  # These warm-up calls trigger JIT compilation.
        games = jax.block_until_ready(play_moves(weights, games, next(seeds), SIMULATIONS))
    for seconds in map(float, sys.stdin):
        move_count, start_time = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start_time) < seconds:
            games = jax.block_until_ready(play_moves(weights, games, next(seeds), SIMULATIONS))
            move_count += 1
        print(move_count * GAMES * SIMULATIONS / elapsed, flush=True)


if __name__ == "__main__":
    main()
