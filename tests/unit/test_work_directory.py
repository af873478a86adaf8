"""Finished runs are reused or kept, and publishing loses no file."""

import types
from pathlib import Path

import pytest

from pipelines.work_directory import WorkDirectory

TARGET = Path("artifacts/agz")


@pytest.fixture(autouse=True)
def change_to_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_stage(key, steps=1, suffix=""):
    """Publish a run of `steps` files. Return the names of the files that it had to write."""
    work_directory = WorkDirectory(
        "agz", types.SimpleNamespace(key=key, budget={"steps": steps}), resumes=True
    )
    written_names = []
    if not work_directory.is_finished:
        with work_directory.record_time():
            written_names = [
                str(step)
                for step in range(steps)
                if not (work_directory.scratch_directory / str(step)).exists()
            ]
            for name in written_names:
                (work_directory.output_directory / (name + suffix)).write_text(key)
                (work_directory.scratch_directory / name).touch()
        work_directory.mark_finished()
    work_directory.publish(TARGET)
    return written_names


def test_a_finished_run_is_reused_after_another_run_replaced_its_output():
    assert [run_stage(key) for key in "aaba"] == [["0"], [], ["0"], []]
    assert (TARGET / "0").read_text() == "a"
    assert sorted(path.name for path in Path(".work/agz").iterdir()) == ["a-1", "b-1"]


def test_a_larger_budget_continues_a_finished_run_and_keeps_it():
    assert [run_stage("a", steps) for steps in (1, 3, 2, 1)] == [["0"], ["1", "2"], ["1"], []]
    assert [path.name for path in TARGET.iterdir()] == ["0"]


def test_a_users_file_in_the_output_directory_is_preserved():
    run_stage("a")
    (TARGET / "notes.txt").write_text("user content")
    run_stage("a")
    assert (TARGET / "notes.txt").read_text() == "user content"
    run_stage("b")
    assert Path(".work/agz/replaced-1/notes.txt").read_text() == "user content"


@pytest.mark.parametrize(("suffix", "expected_writes"), [(".json", []), (".h5", ["0"])])
def test_an_edited_output_is_kept_and_the_run_is_reused_unless_the_edit_reached_it(suffix, expected_writes):
    run_stage("a", suffix=suffix)
    (TARGET / f"0{suffix}").write_text("edited")
    assert run_stage("a", suffix=suffix) == expected_writes
    assert (TARGET / f"0{suffix}").read_text() == "a"
    assert "edited" in {path.read_text() for path in Path(".work/agz").glob(f"replaced-*/0{suffix}")}
