"""The ablation report's confidence intervals and verdicts, on synthetic studies with known true values."""

import itertools
import json
import math

import numpy as np
import pytest
from scipy import stats
from synthetic_studies import create_study_result, estimate_elo_difference

from alphakit.arena.elo import fit_ratings
from alphakit.core.errors import AlphakitError
from alphakit.core.files import write_json
from pipelines.ablation.preconditions import evaluate_precondition
from pipelines.config.study_settings import Claim, Precondition
from pipelines.estimation.intervals import Estimate
from pipelines.estimation.study_result import StudyResult
from pipelines.estimation.verdicts import select_verdict
from pipelines.presets import load_preset
from pipelines.report.claims.evaluation import evaluate_claim
from pipelines.report.claims.guide import ReportedClaim, load_study_sections
from pipelines.report.claims.page import load_studies, write_report

from helpers import ROOT

LAPTOP, FORMAT_1 = load_preset("laptop"), ROOT / "tests/format_1"


def create_claim(claim_class=ReportedClaim, **fields):
    return claim_class.parse(
        {"id": "custom", "claim": "It leads.", "study": "custom", "lead": ["a", "b"]} | fields, ""
    )


def test_an_elo_difference_agrees_with_the_profile_likelihood():
    expected = fit_ratings(np.array([[0, 260.0], [140, 0]]), anchor=1)[0]
    assert estimate_elo_difference([("a", "b", 260, 140)]) == pytest.approx(expected, abs=1)


def test_a_perfect_score_is_decisive():
    assert estimate_elo_difference([("a", "b", 8, 0), ("a", "c", 8, 0), ("a", "d", 8, 0)]).low > 100


def test_a_study_file_cannot_name_a_path(tmp_path):
    write_json(tmp_path / "custom.json", create_study_result({"a": {}}) | {"study": "../custom"})
    with pytest.raises(AlphakitError, match="not a valid name of a study"):
        load_studies(tmp_path, ["custom"])


def test_repeated_games_count_once():
    assert estimate_elo_difference([("a", "b", 300, 100, 40)]) == pytest.approx(
        estimate_elo_difference([("a", "b", 30, 10)])
    )


def test_players_that_are_not_linked_by_games_cannot_be_compared():
    matches = [("a", "b", 6, 4), ("c", "d", 6, 4)]
    assert estimate_elo_difference(matches, "a", "c") is None
    assert estimate_elo_difference(matches, "c", "d") == pytest.approx(estimate_elo_difference(matches))


def test_blocks_give_the_interval_of_a_paired_t_test():
    rng = np.random.default_rng(0)
    accuracies_a = rng.normal(0.4, 0.05, 20)
    accuracies_b = accuracies_a + rng.normal(-0.01, 0.01, 20)
    study = StudyResult(
        create_study_result(
            {
                name: {"blocks": {"accuracy": accuracies}}
                for name, accuracies in (("a", accuracies_a), ("b", accuracies_b))
            }
        )
    )
    estimate = study.estimate_contrast("accuracy", {"a": 1, "b": -1})
    assert estimate[1:] == pytest.approx(stats.ttest_rel(accuracies_a, accuracies_b).confidence_interval())


@pytest.mark.parametrize(
    ("low", "high", "threshold", "expected"),
    [
        (1, 9, 0, "reproduced"),
        (-9, -1, 0, "contradicted"),
        (-1, 9, 0, "inconclusive"),
        (0, 9, 0, "inconclusive"),
        (100, 200, 240, "contradicted"),
        (-90, -10, -100, "reproduced"),
    ],
)
def test_the_verdict_compares_the_interval_with_the_threshold(low, high, threshold, expected):
    assert select_verdict(Estimate((low + high) / 2, low, high), threshold) == expected


@pytest.mark.parametrize(
    ("low", "high", "threshold", "expected"),
    [
        (-40, 30, 0, "no effect"),
        (5, 45, 0, "no effect"),
        (-40, 60, 0, "inconclusive"),
        (5, 60, 0, "reproduced"),
        (-60, -5, 0, "contradicted"),
        (-40, 30, -100, "reproduced"),
    ],
)
def test_an_interval_within_the_margin_is_no_effect(low, high, threshold, expected):
    assert select_verdict(Estimate((low + high) / 2, low, high), threshold, 50) == expected


def test_only_a_margin_that_the_study_declared_applies():
    trials, matches = {"a": {}, "b": {}}, [("a", "b", 1000, 1000)]
    verdicts = [
        evaluate_claim(create_claim(), StudyResult(create_study_result(trials, matches, margins=margins)))[
            "verdict"
        ]
        for margins in ({}, {"accuracy": 50}, {"elo": 50})
    ]
    assert verdicts == ["inconclusive", "inconclusive", "no effect"]


@pytest.mark.parametrize(
    ("measure", "bounds", "claim_id", "expected"),
    [
        ("flops", {"at_least": 0.8}, "custom", "not testable at this scale"),
        ("flops", {"at_least": 0.8}, "another", "contradicted"),
        ("flops", {"at_least": 0.2, "at_most": 0.3}, "custom", "contradicted"),
        ("elo", {"at_most": -400}, "custom", "not testable at this scale"),
        ("elo", {"at_most": -300}, "custom", "contradicted"),
    ],
)
def test_a_failed_precondition_makes_its_claims_untestable(measure, bounds, claim_id, expected):
    content = create_study_result({"a": {"flops": 1e9}, "b": {"flops": 4e9}}, [("a", "b", 10, 90)])
    declaration = {"text": "They are alike.", "claims": [claim_id], "measure": measure, "arms": ["a", "b"]}
    precondition = Precondition.parse(declaration | bounds, "")
    content["preconditions"] = [evaluate_precondition(precondition, StudyResult(content))]
    result = evaluate_claim(create_claim(), StudyResult(content))
    assert result["verdict"] == expected
    assert any("They are alike." in caveat for caveat in result["caveats"]) == (expected != "contradicted")


def test_a_factorial_contrast_is_the_mean_of_the_two_differences():
    trials = {
        arm: {"blocks": {"accuracy": [x, x + 0.01]}}
        for arm, x in zip("abcd", (0.5, 0.4, 0.3, 0.1), strict=True)
    }
    claim = create_claim(measure="accuracy", lead=[["a", "b"], ["c", "d"]])
    assert evaluate_claim(claim, StudyResult(create_study_result(trials)))["ours"] == pytest.approx(0.25)


def test_elo_per_tenfold_time_matches_a_worked_example():
    seconds = {"a": 10, "b": 0.1, "c": 2, "d": 0.2}
    matches = [("a", "b", 9000, 1000), ("c", "d", 6000, 4000)]
    study = StudyResult(
        create_study_result({arm: {"seconds": duration} for arm, duration in seconds.items()}, matches)
    )
    result = evaluate_claim(create_claim(over=["c", "d"], per_tenfold_time=True), study)
    assert result["ours"] == pytest.approx(400 * (math.log10(9) / 2 - math.log10(1.5)), abs=0.3)


def test_a_report_evaluates_only_available_claims_and_escapes_titles(tmp_path):
    trials = {"a": {}, "b": {}, "c": {"absent": True}}
    write_json(
        tmp_path / "custom.json", create_study_result(trials, [("a", "b", 10, 90)], title="<script> | *x*")
    )
    write_report(
        load_studies(tmp_path, ["custom", "mixing"]),
        ["custom", "mixing"],
        [create_claim(Claim), create_claim(Claim, id="absent_arm", lead=["a", "c"])],
        tmp_path,
    )
    results = json.loads((tmp_path / "results.json").read_text())
    assert [(row["id"], row["verdict"]) for row in results["claims"]] == [("custom", "contradicted")]
    assert ("absent_arm" in results["untested"], results["missing_studies"]) == (True, ["mixing"])
    page, markdown = ((tmp_path / name).read_text() for name in ("index.html", "report.md"))
    assert "<script>" not in page
    assert results["claims"][0]["origin"] == "user"
    assert "Your hypothesis: params.yaml" in page
    assert "the papers' own claims" not in markdown
    assert "These engines were not available and were left out: c." in page
    assert r"## \<script\> \| \*x\*" in markdown


def test_the_summary_lists_the_score_against_each_available_external_engine(tmp_path):
    trials = {"gnugo_10": {}, "katago": {"absent": True}, "ours": {}}
    study = create_study_result(trials, [("gnugo_10", "ours", 10, 90)]) | {"study": "outside_alphago"}
    write_report([StudyResult(study)], ["outside_alphago"], [], tmp_path)
    summary = (tmp_path / "report.md").read_text().partition("## A study")[0]
    assert "| AlphaGo against GNU Go level 10 | 90.0% (82% to 95%) | 90, 0, 10 | 100 |" in summary
    assert "KataGo" not in summary


@pytest.mark.parametrize("name", LAPTOP.ablation)
def test_claims_and_plots_name_existing_arms_and_agree_on_the_published_values(name):
    section, arms = load_study_sections()[name], LAPTOP.ablation[name].arms.keys()
    for plot in section.plots:
        assert {*itertools.chain(*plot.series.values()), *plot.paper, plot.zero} - {None} <= arms
    for claim in section.claims:
        groups = claim.get_arm_groups()
        assert {*itertools.chain(*groups)} <= arms
        for plot in section.plots:
            if claim.paper and plot.y == claim.measure and {*itertools.chain(*groups)} <= plot.paper.keys():
                first, second = (np.mean([plot.paper[arm] for arm in group]) for group in groups)
                assert first - second == pytest.approx(claim.paper)


def test_study_files_of_format_version_1_give_their_published_estimates(tmp_path):
    names = ["mixing", "symmetries", "stability", "value_data"]
    write_report(load_studies(FORMAT_1, names), names, [], tmp_path)
    published, results = (
        {claim["id"]: claim for claim in json.loads((directory / "results.json").read_text())["claims"]}
        for directory in (FORMAT_1, tmp_path)
    )
    assert len(results) == 8
    for claim_id, claim in results.items():
        assert claim["seeds"] > 1 or claim["verdict"] == published[claim_id]["verdict"]
        keys = ("ours", "low", "high") if claim["seeds"] == 1 else ("ours",)
        assert [claim[key] for key in keys] == pytest.approx(
            [published[claim_id][key] for key in keys], rel=0.05, abs=0.001
        )
