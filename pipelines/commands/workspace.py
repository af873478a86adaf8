"""The `init` command: create or upgrade a DVC workspace that runs the installed code."""

import contextlib
import json
import os
import shutil
import subprocess
from pathlib import Path

from alphakit.api.presets import get_added_games
from alphakit.core.errors import AlphakitError
from alphakit.core.files import write_atomically
from alphakit.core.progress import log
from alphakit.core.resources import CODE, get_resource_path
from pipelines import code_hashes, presets
from pipelines.config.params import PARAMS_FILE, load_params, write_backup
from pipelines.config.params_writer import add_missing_game_settings
from pipelines.config.pipeline_file import render_pipeline_file

STARTING_DATA = (
    "data/README.md",
    "data/katago-9x9.sgf.xz",
    "data/katago-one-visit.cfg",
    "data/own_games/README.md",
    "data/first_pass/README.md",
)
IGNORE_PATTERNS = {
    ".gitignore": ("/.work/", "/artifacts/", "/dvc_plots/", "/engines/", "/*.backup-*.yaml", "__pycache__/"),
    ".dvc/.gitignore": ("/config.local", "/tmp", "/cache"),
    # An environment inside the workspace holds our dvc.yaml, which DVC would read as a second pipeline.
    ".dvcignore": ("__pycache__", "**/site-packages/alphakit/dvc.yaml"),
}
DVC_CONFIG = "[core]\n    analytics = false\n    check_update = false\n"
PLACEHOLDER_IDENTITY = {"user.name": "alphakit", "user.email": "alphakit@localhost"}


def _write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_bytes() != text.encode():
        with write_atomically(path) as temporary:
            temporary.write_bytes(text.encode())


def _write_pipeline_files(directory: Path) -> Path | None:
    """Write dvc.yaml and the ignore files. Return the path of the backup of a different dvc.yaml."""
    code_directory = json.dumps(CODE.as_posix(), ensure_ascii=False)
    text = render_pipeline_file().replace("- code: .\n", f"- code: {code_directory}\n")
    path = directory / "dvc.yaml"
    backup = write_backup(path) if path.exists() and path.read_bytes() != text.encode() else None
    _write_if_changed(path, text)
    for name, patterns in IGNORE_PATTERNS.items():
        path = directory / name
        lines = path.read_bytes().splitlines() if path.exists() else []
        lines += [pattern.encode() for pattern in patterns if pattern.encode() not in lines]
        path.write_bytes(b"\n".join([*lines, b""]))
    with contextlib.chdir(directory):
        code_hashes.write_code_hashes(load_params())
    return backup


def _run_git(directory: Path, *arguments: str, check: bool = True) -> bool:
    """Return whether the git command succeeded. With `check`, raise if it did not."""
    result = subprocess.run(["git", *arguments], cwd=directory, capture_output=True, check=False)
    if check and result.returncode:
        raise AlphakitError(f"`git {' '.join(arguments)}` failed: {os.fsdecode(result.stderr).strip()}")
    return not result.returncode


def _prepare_for_experiments(directory: Path) -> None:
    """Prepare the repository for `dvc exp run`, which needs a git identity, a commit and staged files."""
    for key, value in PLACEHOLDER_IDENTITY.items():
        if not _run_git(directory, "config", key, check=False):
            _run_git(directory, "config", key, value)
            log(f"git has no {key}, which `dvc exp run` needs; it is now {value} in this workspace only")
    names = [*IGNORE_PATTERNS, ".dvc/config", "dvc.yaml", f"{code_hashes.LINK_DIRECTORY}/.gitignore"]
    if _run_git(directory, "rev-parse", "--verify", "HEAD", check=False):
        _run_git(directory, "add", "--force", *names)
        return
    names += [name for name in (str(PARAMS_FILE), *STARTING_DATA) if (directory / name).is_file()]
    _run_git(directory, "add", "--force", *names)
    _run_git(directory, "commit", "--no-verify", "--no-gpg-sign", "-m", "Create the workspace", "--", *names)


def init_workspace(directory: Path, preset: str) -> None:
    """Create a workspace in a new or empty `directory`, with a git repository if git is installed."""
    presets.load_preset(preset)
    if directory.exists() and (
        not directory.is_dir() or any(entry.name != ".git" for entry in directory.iterdir())
    ):
        hint = "; add --upgrade to upgrade this workspace" if (directory / "dvc.yaml").exists() else ""
        raise AlphakitError(f"{directory} is not an empty directory{hint}")
    for name in STARTING_DATA:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(get_resource_path("data") / name.removeprefix("data/"), directory / name)
    presets.activate_preset(preset, directory / PARAMS_FILE)
    # These files are all that `dvc init` creates, and that command runs with analytics enabled.
    has_git = shutil.which("git") is not None
    (directory / ".dvc").mkdir()
    (directory / ".dvc" / "config").write_text(DVC_CONFIG + ("" if has_git else "    no_scm = true\n"))
    _write_pipeline_files(directory)
    if has_git:
        _run_git(directory, "init", "--quiet")
        _prepare_for_experiments(directory)


def upgrade_workspace(directory: Path) -> Path | None:
    """Update dvc.yaml for the running code, and add the settings of added games to params.yaml.

    In a checkout, only the lists of games in dvc.yaml change. In another workspace the file is replaced,
    and the path of its backup is returned if it was different.
    """
    if not (directory / ".dvc").is_dir() or not (directory / PARAMS_FILE).is_file():
        raise AlphakitError(f"{directory} is not a workspace: it needs .dvc/ and {PARAMS_FILE}")
    is_checkout = (directory / "alphakit" / "__init__.py").exists()
    if is_checkout and directory.resolve() != CODE:
        raise AlphakitError(
            f"{directory} is a checkout of alphakit, but this command runs the code in {CODE}; "
            "run `python -m alphakit init . --upgrade` in that checkout"
        )
    params_path = directory / PARAMS_FILE
    params = load_params(params_path)
    if get_added_games():
        _write_if_changed(params_path, add_missing_game_settings(params_path.read_bytes().decode(), params))
    if is_checkout:
        _write_if_changed(directory / "dvc.yaml", render_pipeline_file())
        return None
    backup = _write_pipeline_files(directory)
    if (directory / ".git").exists() and shutil.which("git"):
        _prepare_for_experiments(directory)
    return backup
