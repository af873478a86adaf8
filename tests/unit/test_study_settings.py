"""Validation of study declarations, and the settings that their arms resolve to."""

import operator
import re

import pytest

from alphakit.core.errors import AlphakitError
from alphakit.core.nested import flatten_values
from pipelines import presets
from pipelines.ablation.design import check_study, resolve_arm_settings
from pipelines.ablation.saved_arms import compute_arm_keys
from pipelines.config.params import Params
from pipelines.config.study_settings import Study
from pipelines.planning.studies import StudyEstimator
from pipelines.report.claims.guide import check_precondition_claims, load_study_sections

from helpers import CUSTOM_STUDY, SMOKE


def create_params_with_study(**overrides):
    return Params.parse(
        SMOKE.model_dump() | {"ablation": {"custom": CUSTOM_STUDY | overrides}}, "params.yaml"
    )


def test_arm_settings_apply_the_stage_then_the_budget_then_the_arms_overrides():
    arm = {"set": {"window_games": 50}, "scale": {"window_games": 0.1, "training": {"learning_rate": 10}}}
    settings = resolve_arm_settings(create_params_with_study(arms={"arm": arm}), "custom", "arm")
    assert (settings.network, settings.training.steps) == (SMOKE.agz.network, 6)
    assert (settings.window_games, settings.training.learning_rate) == (5, pytest.approx(0.3))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"seeds": 1}, "ablation.custom.seeds is 1"),
        ({"arms": {"a": {"set": {"windw": 3}}}}, "ablation.custom.arms.a: unknown key windw"),
        ({"arms": {"a": {"set": {"window_games": {"x": 1}}}}}, "window_games is"),
        ({"arms": {"a": {"scale": {"augment": 2}}}}, "scale multiplies numbers"),
        ({"arms": {"a": {"against": ["b"]}}}, "against b, which is no other arm"),
        ({"arms": {"a": {"player": "random", "set": {"x": 1}}}}, "trains nothing"),
        ({"arms": {"a": {"play": {"c_puckt": 1.0}}}}, "arms.a.play: unknown key c_puckt"),
        ({"arms": {"a": {"checkpoint": 0.5, "set": {"checkpoints": 0}}}}, "keeps no checkpoints"),
        ({"arms": {"a": {}, "b": {"player": "x", "networks": {"value": "a"}}}}, "trains no value network"),
        ({"rounds": 2}, "`rounds` is for matches between existing players"),
        ({"ladder": True, "go": {"size": 13, "komi": 7.5}}, "but not for 13x13 with komi 7.5"),
        ({"ladder": True, "arms": {"a": {"effort": 2.0}}}, "the arm a plays the ladder"),
        (
            {
                "preconditions": [
                    {"text": "x", "claims": ["c"], "measure": "flops", "arms": ["z"], "at_least": 1}
                ]
            },
            "names z",
        ),
        ({"train": None}, "needs either a player or a stage"),
        ({"arms": {"../a": {}}}, "should match pattern"),
        ({"train": "az@go"}, "depends_on.settings must cover az.go"),
        ({"arms": {"a": {"player": "artifacts/agz"}}}, "depends_on.paths must hold artifacts/agz"),
        ({"measures": ["prediction"]}, "depends_on.paths must hold artifacts/ingest"),
    ],
)
def test_an_invalid_study_is_rejected(overrides, message):
    with pytest.raises(AlphakitError, match=re.escape(message)):
        check_study(create_params_with_study(**overrides), "custom")


@pytest.mark.parametrize("preset", presets.NAMES)
def test_every_preset_gives_arms_equal_budgets(preset):
    params = presets.load_preset(preset)
    check_precondition_claims(params)
    for name, study in params.ablation.items():
        check_study(params, name)
        arms = [
            flatten_values(resolve_arm_settings(params, name, arm_name).model_dump())
            for arm_name in filter(study.is_trained_arm, study.arms)
        ]
        differing_keys = {key for arm in arms for key in arm if arm[key] != arms[0][key]}
        if name != "three_games":
            assert not differing_keys & {"training.steps", "training.batch_size", "self_play.games"}
        elif preset not in ("paper", "modern"):
            assert differing_keys == {"self_play.noise_alpha", "self_play.no_pass_before"}


def test_laptop_gives_trained_arms_6_seeds_and_every_rated_claim_400_games_or_several_rounds():
    sections = load_study_sections()
    for name, study in presets.load_preset("laptop").ablation.items():
        claims = [claim for claim in sections[name].claims if claim.measure == "elo"]
        assert all(claim.measure in study.margins for claim in sections[name].claims)
        assert study.seeds >= 6 or not any(map(study.is_trained_arm, study.arms))
        for arm in {arm for claim in claims for group in claim.get_arm_groups() for arm in group}:
            fraction = sum(study.compute_game_fraction(pair) for pair in study.get_arm_pairs() if arm in pair)
            assert study.rounds > 1 or study.games * (1 if study.ladder else fraction) >= 400, (name, arm)


@pytest.mark.parametrize("preset", ["quick", "laptop", "modern", "gpu", "go19", "paper"])
@pytest.mark.parametrize(("prefix", "section"), [("agz", "agz"), ("az", "az.go")])
def test_no_drop_of_the_learning_rate_lies_between_the_late_checkpoints(preset, prefix, section):
    params = presets.load_preset(preset)
    loop, arms = operator.attrgetter(section)(params), params.ablation["training_compute"].arms
    start, end = (
        round(arms[f"{prefix}_{name}"].checkpoint * loop.checkpoints) / loop.checkpoints
        for name in ("middle", "before_drop")
    )
    assert 0 < start < end <= loop.training.drop_at[0]


@pytest.mark.parametrize("preset", presets.NAMES)
def test_no_two_arms_of_a_study_are_the_same_run(preset):
    params = presets.load_preset(preset)
    for name, study in params.ablation.items():
        runs = [
            (
                study.arms[arm].data,
                resolve_arm_settings(params, name, arm).model_dump_json(),
                study.get_arm_stage(arm),
            )
            for arm in filter(study.is_trained_arm, study.arms)
        ]
        assert len(set(runs)) == len(runs), name


def test_studies_share_a_control_and_more_seeds_keep_the_keys_of_the_first():
    params = presets.load_preset("laptop")
    stability, differences = (compute_arm_keys(params, name) for name in ("stability", "gate_and_symmetries"))
    assert (
        stability["base", 1]
        == differences["both", 1]
        != compute_arm_keys(params, "symmetries_9x9")["both", 1]
    )
    two_seeds, three_seeds = (
        compute_arm_keys(create_params_with_study(seeds=count), "custom") for count in (2, 3)
    )
    assert two_seeds.items() < three_seeds.items()
    other_board = compute_arm_keys(create_params_with_study(go={"size": 9, "komi": 5.5}), "custom")
    assert not set(two_seeds.values()) & set(other_board.values())


def test_a_precondition_must_name_a_claim_of_its_study():
    condition = {"text": "x", "claims": ["noise-helps"], "measure": "flops", "arms": ["base"], "at_least": 1}
    with pytest.raises(AlphakitError, match="the study has no claim noise-helps"):
        check_precondition_claims(create_params_with_study(preconditions=[condition]))


def test_against_restricts_the_pairs_of_arms():
    arms = {"a": {}, "b": {"against": ["a"]}, "c": {"against": ["a"]}}
    assert Study.parse(CUSTOM_STUDY | {"arms": arms}, "").get_arm_pairs() == [("a", "b"), ("a", "c")]


def test_an_arm_is_priced_with_its_own_filters_although_the_value_network_starts_from_the_policy():
    params, arm_params = presets.load_preset("laptop"), []
    assert params.ag_value.starts_from_policy
    StudyEstimator(params, "policy_networks", arm_params.append)
    assert {x.ag_sl.filters for x in arm_params} == {48, 24, 16, 32}
