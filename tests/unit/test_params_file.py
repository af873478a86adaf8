"""Loading params.yaml, and the presets."""

import codecs

import pytest
from dvc.utils.hydra import apply_overrides

from alphago_zero.later_methods import list_later_methods
from alphakit.core.errors import AlphakitError
from alphakit.core.nested import flatten_values
from pipelines import presets
from pipelines.config.params import load_params

QUICK_TEXT = presets.render_preset("quick")


def write_and_load_params(content, directory):
    (directory / "params.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
    return load_params(directory / "params.yaml")


@pytest.mark.parametrize("name", presets.NAMES)
def test_a_rendered_preset_round_trips(name, tmp_path):
    assert write_and_load_params(presets.render_preset(name), tmp_path) == presets.load_preset(name)


@pytest.mark.parametrize(
    "content",
    [
        QUICK_TEXT.replace("\n", "\r\n"),
        codecs.BOM_UTF8 + QUICK_TEXT.encode(),
        QUICK_TEXT.replace("weight_decay: 0.0002", "weight_decay: 2e-4"),
        QUICK_TEXT.replace("c_puct: 2.0", "c_puct: 2"),
    ],
    ids=["crlf", "bom", "exponent", "integer"],
)
def test_equivalent_yaml_spellings_load_the_same_params(content, tmp_path):
    assert content != QUICK_TEXT
    assert write_and_load_params(content, tmp_path) == presets.load_preset("quick")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("  filters:", "  filtres:", r"unknown key ag_sl.filtres \(did you mean ag_sl.filters\?\)"),
        ("size: 9", "size: 21", "go.size is 21, but should be less than or equal to 19"),
        ("size: 9", "size: nine", "go.size is 'nine'"),
        ("augment: true", "augment: yes", "agz.augment is 'yes'"),
        ("first_play: parent", "first_play: draw", "should be 'loss', 'zero' or 'parent'"),
        ("seed: 1", "", "seed is missing"),
        ("  size: 9", "\tsize: 9", r"params.yaml, line \d+"),
        ("seed: 1", "seed: 1\nseed: 2", "duplicate key"),
        (QUICK_TEXT, "", "the file should hold `key: value` lines"),
    ],
    ids=range(9),
)
def test_the_error_for_an_invalid_setting_names_it(old, new, message, tmp_path):
    with pytest.raises(AlphakitError, match=message):
        write_and_load_params(QUICK_TEXT.replace(old, new, 1), tmp_path)


@pytest.mark.parametrize("name", ["quick", "paper"])
def test_setting_one_value_with_dvc_changes_one_line(name, tmp_path):
    (path := tmp_path / "params.yaml").write_text(previous_text := presets.render_preset(name))
    apply_overrides(path, ["ablation.stability.seeds=3"])
    lines = zip(previous_text.splitlines(), path.read_text().splitlines(), strict=True)
    assert [(old, new) for old, new in lines if old != new] == [
        (f"    seeds: {presets.load_preset(name).ablation['stability'].seeds}", "    seeds: 3")
    ]


@pytest.mark.parametrize("name", presets.NAMES)
def test_each_study_that_trains_lists_its_seeds(name):
    studies = presets.load_preset(name).ablation.values()
    assert all(
        ("seeds" in study.model_fields_set) == any(map(study.is_trained_arm, study.arms)) for study in studies
    )


def test_switching_presets_backs_up_only_an_edited_file(tmp_path):
    path = tmp_path / "params.yaml"
    path.write_text(QUICK_TEXT)
    assert presets.activate_preset("smoke", path) is None
    for edit in ("# first", "# second"):
        path.write_text(QUICK_TEXT + edit)
        assert presets.activate_preset("smoke", path).read_text() == QUICK_TEXT + edit
    assert len(list(tmp_path.iterdir())) == 3
    assert load_params(path) == presets.load_preset("smoke")


@pytest.mark.parametrize("name", presets.NAMES)
def test_every_preset_keeps_the_published_method_settings(name):
    method_keys = (
        "enabled",
        "augment",
        "symmetries",
        "reuse_tree",
        "policy_target",
        "priors",
        "mixing",
        "baseline",
    )
    values = flatten_values(presets.load_preset(name).model_dump())
    published = {
        key: value for key, value in presets.get_published_values().items() if key.endswith(method_keys)
    }
    assert len(published) == 27
    changed_keys = {key for key in published if values[key] != published[key]}
    adopted_keys = {f"az.go.{key}" for key in ("augment", "search.symmetries", "search.reuse_tree")}
    adopted_keys |= {f"az.{game}.self_play.resignation.enabled" for game in ("go", "chess", "shogi")}
    # AlphaZero's pseudocode never resigns, but its paper's text inherits resignation from AlphaGo Zero.
    expected_keys = {"modern": adopted_keys, "laptop": {"az.go.self_play.resignation.enabled"}}
    assert changed_keys == expected_keys.get(name, set())


@pytest.mark.parametrize("name", presets.NAMES)
def test_only_the_modern_preset_uses_the_later_methods(name):
    params = presets.load_preset(name)
    for loop in (params.agz, params.az.go, params.az.chess, params.az.shogi):
        assert bool(list_later_methods(loop)) == (loop.training.optimizer == "adamw") == (name == "modern")
