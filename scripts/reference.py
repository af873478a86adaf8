"""Copy the reference run's outputs between a `laptop` workspace and this repository."""

import argparse
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[1]
PLAYERS, REFERENCE = ROOT / "data/players", ROOT / "docs/reference"
ALPHAGO = PLAYERS / "alphago-9x9"
PLAYER_STAGES = {
    "ag_search": ALPHAGO,
    "ag_sl": ALPHAGO / "ag_sl",
    "ag_rl": ALPHAGO / "ag_rl",
    "agz": PLAYERS / "alphago_zero-9x9",
    "az_go": PLAYERS / "alphazero-9x9",
}
REPORT_STAGES = {"report": REFERENCE / "report", "ablation_report": REFERENCE / "ablations"}
MODERN_STAGES = {"az_chess": PLAYERS / "alphazero-chess", "az_shogi": PLAYERS / "alphazero-shogi"}
"""These players come from the `modern` preset, so they are restored but not published."""
METADATA_ONLY_STAGES = ("ag_rollout", "ag_value_data", "ag_value")
"""Their metrics and curves are kept in AlphaGo's directory, which already has their weights."""
WEIGHTS_IN_ALPHAGO = {"ag_rollout": "patterns.safetensors", "ag_value": "value.safetensors"}
INITIAL_ARTIFACTS = ("code",)
"""The entries of artifacts/ that exist after `alphakit init`, before any stage has run."""
GAME_PATTERNS = ("*.h5", "self_play")
PARAMS = REFERENCE / "reference-params.yaml"


def copy_path(source: Path, target: Path, *ignored_patterns: str) -> None:
    """Replace `target` with a copy of the file or directory `source`, if `source` exists."""
    if source.is_dir():
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(source, target, ignore=shutil.ignore_patterns(*ignored_patterns))
    elif source.exists():
        shutil.copy(source, target)


def copy_studies(source: Path, target: Path) -> None:
    """Copy the study files of `source` to `target`, keeping those that only `target` has."""
    if (source / "studies").is_dir():
        shutil.copytree(source / "studies", target / "studies", dirs_exist_ok=True)


def publish_workspace(workspace: Path) -> None:
    """Copy the workspace's players, reports, studies and settings into the repository, without games."""
    artifacts = workspace / "artifacts"
    for stage, target in PLAYER_STAGES.items():
        copy_path(artifacts / stage, target, *GAME_PATTERNS)
    for stage in METADATA_ONLY_STAGES:
        copy_path(artifacts / stage, ALPHAGO / stage, *GAME_PATTERNS, "*.safetensors")
    for stage, target in REPORT_STAGES.items():
        copy_path(artifacts / stage, target, "*.html", "*.json")
    copy_studies(artifacts, REFERENCE)
    copy_path(workspace / "params.yaml", PARAMS)


def restore_workspace(workspace: Path) -> None:
    """Copy the published outputs into a new workspace. Games are not published and must be regenerated."""
    artifacts = workspace / "artifacts"
    if any(path.name not in INITIAL_ARTIFACTS for path in artifacts.glob("*")):
        raise SystemExit(f"{artifacts} already holds stage outputs; restore into a new workspace")
    for stage in METADATA_ONLY_STAGES:
        copy_path(ALPHAGO / stage, artifacts / stage)
    for stage, name in WEIGHTS_IN_ALPHAGO.items():
        copy_path(ALPHAGO / name, artifacts / stage / name)
    for stage, source in (PLAYER_STAGES | MODERN_STAGES).items():
        copy_path(source, artifacts / stage, *PLAYER_STAGES, *METADATA_ONLY_STAGES)
    copy_studies(REFERENCE, artifacts)
    copy_path(PARAMS, workspace / "params.yaml")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    actions = {"publish": publish_workspace, "restore": restore_workspace}
    parser.add_argument("action", choices=actions)
    parser.add_argument("workspace", type=Path)
    arguments = parser.parse_args()
    actions[arguments.action](arguments.workspace)


if __name__ == "__main__":
    main()
