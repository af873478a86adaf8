"""Train AlphaGo Zero on 5x5 with another network, optimizer, loss and search rule.

Run it as `python changing_the_method.py DIRECTORY`. docs/changing-the-method.md explains each part.
"""

import math
import sys

import torch

from alphago_zero import search_parts
from alphago_zero.loop import train_by_self_play
from alphago_zero.network import compute_policy_value_losses
from alphago_zero.puct import VisitCountTarget
from alphakit.api.presets import load_settings
from alphakit.core.compiled import Float32, Record, implements
from alphakit.games.go.game import Go
from alphakit.search.tree import get_mean_value


def create_nesterov_optimizer(network, settings):
    return torch.optim.SGD(
        network.parameters(),
        lr=settings.learning_rate,
        momentum=settings.momentum,
        weight_decay=settings.weight_decay,
        nesterov=True,
    )


def compute_losses_with_entropy(outputs, actions, search_policy, outcome):
    """Return the paper's two terms, and a third that rewards a policy with high entropy."""
    log_policy = outputs["logits"].log_softmax(1)
    terms = compute_policy_value_losses(outputs, actions, search_policy, outcome)
    return terms | {"entropy_loss": 0.01 * (log_policy.exp() * log_policy).sum()}


class PriorUcbSelection(Record):
    """Selects the edge with the largest Q(s, a) + c P(s, a) sqrt(ln(1 + N(s)) / (1 + N(s, a)))."""

    c: Float32


@implements(search_parts.select_edge, PriorUcbSelection)
def select_by_prior_ucb(selection, tree, parent, exploration, rng):
    first_child, log_visits = tree[parent].first_child, math.log(1 + tree[parent].visits)
    best_index, best_score = first_child, -math.inf
    for index in range(first_child, first_child + tree[parent].child_count):
        edge = tree[index]
        score = get_mean_value(edge) + selection.c * edge.prior * math.sqrt(log_visits / (1 + edge.visits))
        if score > best_score:
            best_index, best_score = index, score
    return best_index


def create_prior_ucb_parts(search_settings, has_root_noise):
    selection = PriorUcbSelection.new(c=3.0)
    return search_parts.SearchParts(
        root_selection=selection, interior_selection=selection, policy_target=VisitCountTarget.new()
    )


if __name__ == "__main__":
    settings = load_settings(
        "agz",
        "smoke",
        network={"factory": "squeeze_excitation:create_network"},
        self_play={"no_pass_before": 16, "sampled_moves": 4},
    )
    model, metrics = train_by_self_play(
        Go(size=5, komi=7.5),
        settings,
        sys.argv[1],
        optimizer_factory=create_nesterov_optimizer,
        loss_function=compute_losses_with_entropy,
        search_parts_factory=create_prior_ucb_parts,
    )
    print(f"{sys.argv[1]} holds a player that was trained on {metrics['self_play_games']} games.")
