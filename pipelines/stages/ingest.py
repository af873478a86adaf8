"""Read the expert games."""

from typing import Any

from alphakit.core.run import RunContext
from alphakit.games.go.game import Go
from alphakit.games.settings import GoSettings
from alphakit.records.ingest import ingest_games
from pipelines.config.stage_settings import ExpertSettings


def main(run: RunContext, go: GoSettings, expert: ExpertSettings) -> dict[str, Any]:
    return ingest_games(
        [expert.path, *expert.urls],
        Go(go.size, go.komi),
        run.output_directory,
        expert.held_out,
        run.scratch_directory,
        keep=expert.keep,
        terms=expert.terms,
        provenance=run.provenance,
    )
