"""The `code` stage: one hash for each stage, of the code that it imports. dvc.yaml depends on these files.

DVC reruns the `code` stage when one of our packages changes. dvc.yaml cannot name the user's own files,
because they follow from params.yaml, so the stage depends on a directory of symbolic links to them and
updates the links itself. DVC hashes a stage's dependencies after its command has finished.
"""

import compileall
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from alphakit.api.presets import get_added_games
from alphakit.core.errors import AlphakitError
from alphakit.core.files import write_atomically
from alphakit.core.nested import flatten_values, merge_values, read_yaml
from alphakit.core.resources import CODE, PACKAGES, get_resource_path
from pipelines.ablation.design import get_study_inputs
from pipelines.config.params import Params
from pipelines.config.paths import ARTIFACTS
from pipelines.config.stage_names import get_directory_name, get_stage_names
from pipelines.file_hashes import compute_code_hash, iterate_files
from pipelines.source_files import SourceFinder

CODE_STAGE = "code"
HASH_DIRECTORY = ARTIFACTS / CODE_STAGE
LINK_DIRECTORY = Path(".user_code")
MISSING_LINK_HINT = " (if this file has moved, run `alphakit check`)"  # DVC's error shows the link's name.
LINK_DIRECTORY_GITIGNORE = "# `alphakit stage code` keeps links to your own modules here.\n*\n!.gitignore\n"


def _get_training_settings(stage: str, params: Params) -> list[dict[str, Any]]:
    """Return the settings of each network that `stage` trains by self-play or as an arm of a study."""
    name, _, item = stage.partition("@")
    if name == "agz":
        return [params.agz.model_dump()]
    if name == "az":
        return [getattr(params.az, item).model_dump()]
    if name != "ablation" or not item:
        return []
    study = params.ablation[item]
    return [
        merge_values(merge_values(settings, study.budget), arm.set)
        for arm_name, arm in study.arms.items()
        for settings in _get_training_settings(study.get_arm_stage(arm_name) or "", params)
    ]


def _find_study_inputs(stage: str, params: Params) -> dict[str, Path]:
    """Return the files of the players and datasets that a study reads, outside its `depends_on.paths`."""
    name, _, item = stage.partition("@")
    if name != "ablation" or not item:
        return {}
    study, files = params.ablation[item], {}
    for source in get_study_inputs(study):
        if not any(map(Path(source).is_relative_to, (str(ARTIFACTS), *study.depends_on.paths))):
            directory = (
                Path(source) if Path(source).is_dir() else get_resource_path("data") / "players" / source
            )
            for path in iterate_files(directory):
                files[f"{source}/{path.relative_to(directory).as_posix()}"] = path
    return files


def find_stage_files(stage: str, params: Params, finder: SourceFinder | None = None) -> dict[str, Path]:
    """Return the files that the code hash of `stage` covers, by location-independent names."""
    factory_modules = [
        factory.partition(":")[0]
        for settings in _get_training_settings(stage, params)
        if isinstance(factory := flatten_values(settings).get("network.factory"), str)
    ]
    modules = [f"pipelines.stages.{stage.partition('@')[0]}", *factory_modules]
    return (finder or SourceFinder()).find_files(modules) | _find_study_inputs(stage, params)


def _find_all_files(params: Params) -> dict[str, dict[str, Path]]:
    """Return the files of each stage. `ablation` is the code that all studies share."""
    finder = SourceFinder()
    return {
        stage: find_stage_files(stage, params, finder) for stage in (*get_stage_names(params), "ablation")
    }


def _is_shipped(path: Path) -> bool:
    return any(
        map(path.resolve().is_relative_to, (*(CODE / name for name in PACKAGES), get_resource_path("data")))
    )


def _write_links(files_by_stage: Iterable[dict[str, Path]]) -> None:
    paths = {path.absolute() for files in files_by_stage for path in files.values()}
    user_paths = sorted(path for path in paths if not _is_shipped(path))
    shutil.rmtree(LINK_DIRECTORY, ignore_errors=True)
    LINK_DIRECTORY.mkdir(exist_ok=True)
    (LINK_DIRECTORY / ".gitignore").write_text(LINK_DIRECTORY_GITIGNORE)
    if not user_paths:
        return
    # DVC does not follow a link to a directory. If a copy of the workspace replaces links by their
    # contents, `marker_link` becomes a directory, so DVC reruns the stage, which restores the links.
    (LINK_DIRECTORY / "marker").mkdir()
    (LINK_DIRECTORY / "marker" / "file").touch()
    try:
        (LINK_DIRECTORY / "marker_link").symlink_to("marker", target_is_directory=True)
        for index, path in enumerate(user_paths):
            target = ".." / path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
            (LINK_DIRECTORY / f"{index}-{path.name}{MISSING_LINK_HINT}").symlink_to(target)
    except OSError as error:
        if not read_yaml(Path("dvc.yaml"))["stages"][CODE_STAGE].get("always_changed"):
            raise AlphakitError(
                f"cannot create a symbolic link for DVC to watch {user_paths[0]} ({error.strerror}); "
                "add `always_changed: true` to the stage `code` in dvc.yaml"
            ) from None


def update_links(params: Params) -> None:
    """Point LINK_DIRECTORY at the user's files that any stage needs now."""
    _write_links(_find_all_files(params).values())


def write_code_hashes(params: Params) -> None:
    """Run the `code` stage."""
    files_by_stage = _find_all_files(params)
    for stage, files in files_by_stage.items():
        with write_atomically(HASH_DIRECTORY / get_directory_name(stage)) as temporary:
            temporary.write_text(compute_code_hash(files))
    _write_links(files_by_stage.values())
    if Path.cwd() != CODE:
        # .dvcignore does not apply outside the workspace. Bytecode that a later import wrote would
        # change the hash of the package directory.
        for package in PACKAGES:
            compileall.compile_dir(CODE / package, quiet=2)


def correct_recorded_hash(stage: str, code_hash: str, params: Params) -> None:
    """Make DVC record `code_hash` for `stage`, even if the code changed after the `code` stage ran."""
    path = HASH_DIRECTORY / get_directory_name(stage)
    if path.exists() and path.read_text() != code_hash:
        write_code_hashes(params)


def check_pipeline_file() -> None:
    """Raise if dvc.yaml depends on another installation than the running one, or lacks an added game."""
    pipeline = read_yaml(Path("dvc.yaml")) if Path("dvc.yaml").is_file() else {}
    for variables in pipeline.get("vars", ()):
        if isinstance(variables, dict) and Path(variables.get("code", CODE)).resolve() != CODE:
            raise AlphakitError(
                f"dvc.yaml depends on the alphakit in {variables['code']}, but this one is in {CODE}; "
                "run `alphakit init . --upgrade`"
            )
    listed_games = pipeline.get("stages", {}).get("az", {}).get("foreach")
    if listed_games and (missing_games := [name for name in get_added_games() if name not in listed_games]):
        raise AlphakitError(f"dvc.yaml has no stage az@{missing_games[0]}; run `alphakit init . --upgrade`")
