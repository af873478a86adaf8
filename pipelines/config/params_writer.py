"""Write params.yaml in the style in which `dvc exp run -S` rewrites it, so that one change is one line.

DVC loads the file with ruamel.yaml, replaces every list and scalar, and dumps it with the default options.
"""

import io
from collections.abc import Callable
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap

from alphakit.api.presets import get_added_games
from alphakit.core.nested import flatten_values
from alphakit.core.settings import Settings
from pipelines.config.params import Params

COMMENT_COLUMN = 32
LINE_WIDTH = 80  # ruamel.yaml wraps a longer flow mapping.

type GetNote = Callable[[str, Any], str]
"""Maps a dotted key and its value to the text that follows the setting's description."""


def _dump_yaml(node: Any) -> str:
    YAML().dump(node, stream := io.StringIO())
    return stream.getvalue()


def _has_colon(value: Any) -> bool:
    """Return whether `value` contains a colon. libyaml rejects an unquoted `alphabeta:1` in flow style."""
    return any(map(_has_colon, value.values())) if isinstance(value, dict) else ":" in str(value)


def _create_study_node(key: str, value: Any, depth: int) -> Any:
    """Return `value` as a node in which each mapping that fits on the line of `key` is in flow style."""
    if not isinstance(value, dict):
        return value
    node = CommentedMap(value)
    node.fa.set_flow_style()
    line = "  " * depth + _dump_yaml({key: node}).rstrip()
    if depth > 1 and key != "arms" and len(line) <= LINE_WIDTH and not _has_colon(value):
        return node
    return CommentedMap({name: _create_study_node(name, item, depth + 1) for name, item in value.items()})


def _create_settings_node(settings: Settings, get_note: GetNote, prefix: str = "") -> CommentedMap:
    node, values = CommentedMap(), settings.model_dump()
    for name, field in type(settings).model_fields.items():
        value, key, comment = getattr(settings, name), prefix + name, field.description
        if key == "ablation":
            studies = {
                study_name: study.model_dump(exclude_unset=True) for study_name, study in value.items()
            }
            node[name] = _create_study_node(name, studies, 0)
        elif isinstance(value, Settings):
            node[name] = _create_settings_node(value, get_note, f"{key}.")
            comment = None if prefix or type(value) is Settings else type(value).__doc__
        else:
            node[name], comment = values[name], f"{comment or ''}{get_note(key, value)}"
        if not prefix:
            node.yaml_set_comment_before_after_key(name, before="\n")
        if comment:
            node.yaml_add_eol_comment(" ".join(comment.split()), name, column=COMMENT_COLUMN)
    return node


def format_params(params: Params, header: str, get_note: GetNote) -> str:
    """Return the text of params.yaml, with each setting's description as a comment."""
    return f"# {header}\n{_dump_yaml(_create_settings_node(params, get_note))}"


def add_missing_game_settings(text: str, params: Params) -> str:
    """Return the params.yaml in `text` with the defaults of the added games written out, as DVC requires.

    Args:
        params: The result of loading `text`.
    """
    document, defaults = YAML().load(text), _create_settings_node(params, lambda _key, _value: "")
    original_keys = flatten_values(document).keys() | document.keys()
    for name in get_added_games():
        _insert_missing_keys(document, defaults, name)
        for section in ("az", "tournament"):
            _insert_missing_keys(document[section], defaults[section], name)
    return (
        text if flatten_values(document).keys() | document.keys() == original_keys else _dump_yaml(document)
    )


def _insert_missing_keys(node: CommentedMap, defaults: CommentedMap, key: str) -> None:
    """Copy `defaults[key]` to `node` with its comments, or only the nested keys that `node[key]` lacks."""
    if key not in node:
        node[key] = defaults[key]
        if key in defaults.ca.items:
            node.ca.items[key] = defaults.ca.items[key]
    elif isinstance(defaults[key], CommentedMap):
        for nested_key in defaults[key]:
            _insert_missing_keys(node[key], defaults[key], nested_key)
