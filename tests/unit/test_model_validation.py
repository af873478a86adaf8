"""Loading rejects a model file that is corrupt or incompatible with its role."""

import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import save_file

from alphago.patterns.policies import PatternPolicies
from alphago.planes import POLICY_PLANES
from alphakit.api.player_loader import TrainedPlayer
from alphakit.core.errors import AlphakitError
from alphakit.core.resources import get_resource_path
from alphakit.games.go.game import Go
from alphakit.networks.model import Model, load_weights
from alphakit.networks.validation import load_checked_model

PLAYERS = get_resource_path("data") / "players"
POLICY, PATTERNS = (PLAYERS / f"alphago-9x9/{role}.safetensors" for role in ("policy", "patterns"))


def write_zeroed_copy(source, target):
    weights, card = load_weights(source)
    save_file(
        {name: np.zeros_like(array) for name, array in weights.items()}, target, {"card": json.dumps(card)}
    )


@pytest.mark.parametrize("path", sorted(PLAYERS.glob("*/player.json")), ids=lambda path: path.parent.name)
def test_every_bundled_network_is_accepted(path):
    player = TrainedPlayer(path.parent)
    for role in player.paths:
        assert player.load_model(role).card["parameters"]


def test_zeroed_weights_are_rejected(tmp_path):
    write_zeroed_copy(POLICY, tmp_path / "policy.safetensors")
    with pytest.raises(AlphakitError, match="is damaged"):
        Model.load(tmp_path / "policy.safetensors")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("alphago_zero-9x9/network", "17 input planes of another encoding, not the 48"),
        ("alphago-9x9/value", "49 input planes"),
        ("alphago_sl-19x19/policy", "19x19 board, not for 9x9"),
        ("alphago-9x9/patterns", "holds no network"),
    ],
)
def test_an_incompatible_model_is_rejected_as_the_policy(tmp_path, source, message):
    shutil.copy(PLAYERS / "alphago-9x9/ag_sl/player.json", tmp_path)
    shutil.copy(PLAYERS / f"{source}.safetensors", tmp_path / "policy.safetensors")
    with pytest.raises(AlphakitError, match=message):
        TrainedPlayer(tmp_path).load()


def test_a_value_network_trained_for_another_komi_is_rejected(tmp_path):
    model = Model.load(PLAYERS / "alphazero-9x9/network.safetensors")
    model.card["provenance"] = {"settings": {"go.komi": 5.5}}
    model.save(tmp_path / "network.safetensors")
    shutil.copy(PLAYERS / "alphazero-9x9/player.json", tmp_path)
    with pytest.raises(AlphakitError, match=r"trained for komi 5\.5, not 7\.5"):
        TrainedPlayer(tmp_path).load()


def test_a_model_with_other_outputs_is_rejected():
    with pytest.raises(AlphakitError, match=r"outputs logits \[81\], not logits \[82\] and value \[1\]"):
        load_checked_model(POLICY, Go(9, 7.5), POLICY_PLANES, ["logits", "value"])


def test_corrupt_or_incompatible_pattern_files_are_rejected(tmp_path):
    patterns, path = PatternPolicies.load(PATTERNS), tmp_path / "patterns.safetensors"
    patterns.save(path)
    write_zeroed_copy(path, tmp_path / "zeroed.safetensors")
    with pytest.raises(AlphakitError, match="is damaged"):
        PatternPolicies.load(tmp_path / "zeroed.safetensors")
    PatternPolicies(patterns.vocabulary, patterns.rollout_weights[:-1], patterns.tree_weights).save(path)
    for source in (path, POLICY):
        with pytest.raises(AlphakitError, match="holds no pattern policies"):
            PatternPolicies.load(source)


def test_a_pattern_file_with_no_hash_loads_unless_it_is_zeroed(tmp_path):
    weights, card = load_weights(PATTERNS)
    del card["weights_hash"]
    save_file(weights, path := tmp_path / "patterns.safetensors", {"card": json.dumps(card)})
    assert np.array_equal(PatternPolicies.load(path).tree_weights, weights["tree_weights"])
    write_zeroed_copy(path, tmp_path / "zeroed.safetensors")
    with pytest.raises(AlphakitError, match="holds only zeros"):
        PatternPolicies.load(tmp_path / "zeroed.safetensors")
