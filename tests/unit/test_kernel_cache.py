"""The kernel cache is keyed on exactly the source files that a kernel depends on."""

import runpy

import pytest

from alphakit.core import compiled


@pytest.mark.parametrize(
    ("edited_module", "module", "recompiles"),
    [
        ("alphakit.games.go.board", "alphago.tree_search", True),
        ("alphakit.games.pieces.views", "alphazero.planes", True),
        ("alphazero.planes", "alphago_zero.tree_search", True),
        ("alphago_zero.puct", "alphago_zero.tree_search", True),
        ("alphakit.games.pieces.turns", "alphago.tree_search", True),
        ("alphakit.core.intrinsics", "user_game", True),
        ("alphago_zero.puct", "alphago.tree_search", False),
        ("alphakit.games.chess.rules", "alphakit.games.go.board", False),
    ],
)
def test_an_edit_invalidates_only_the_caches_of_dependent_modules(
    edited_module, module, recompiles, monkeypatch
):
    previous_directory = compiled._get_cache_directory.__wrapped__(module)
    monkeypatch.setitem(compiled._SOURCES, edited_module, compiled._SOURCES[edited_module] + b"# An edit.")
    assert (compiled._get_cache_directory.__wrapped__(module) != previous_directory) == recompiles


def test_a_record_declared_by_a_user_changes_type_with_the_users_source(tmp_path, monkeypatch):
    """Kernels are cached by argument type, so an edited game or search rule must be a new type."""
    monkeypatch.setattr(compiled, "_USER_SOURCES", {})
    path, dtypes = tmp_path / "user_rule.py", []
    for version in (1, 1, 2):
        path.write_text(
            f"import alphakit.core.compiled as c\nclass Rule(c.Record):\n  x: c.Int32  # {version}"
        )
        dtypes.append(runpy.run_path(path, run_name="user_rule")["Rule"].dtype)
    assert dtypes[0] == dtypes[1] != dtypes[2]
