"""Training AlphaGo's rollout and tree policies."""

from alphago.patterns.policies import PatternPolicies
from alphago.patterns.training import score_patterns
from alphago.patterns.vocabulary import DIAMOND, FAMILY_SHIFT, NAKADE, RESPONSE, SQUARE
from alphakit.records.record import GameColumns


def test_both_pattern_policies_predict_held_out_moves_after_saving_and_loading(
    sample_games, patterns, tmp_path
):
    assert set(patterns.vocabulary >> FAMILY_SHIFT) == {SQUARE, RESPONSE, NAKADE, DIAMOND}
    patterns.save(tmp_path / "patterns.safetensors")
    held_out = GameColumns.from_records(sample_games.game, list(sample_games)[500:])
    scores = score_patterns(PatternPolicies.load(tmp_path / "patterns.safetensors"), held_out)
    assert 0.25 < scores["rollout_accuracy"] < scores["tree_accuracy"]
