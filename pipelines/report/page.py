"""Build the comparison report from `ReportData`."""

import dataclasses
import itertools
from pathlib import Path
from typing import Any

from alphago_zero.settings import NetworkSettings
from alphakit.core.files import write_json
from alphakit.games.go.game import Go
from alphakit.records.go_records import format_result, format_sgf
from alphakit.records.licenses import SAMPLE_FILE
from pipelines.presets import format_value
from pipelines.report import figures, head_to_head, other_games, ratings
from pipelines.report.diagrams import draw_go_game
from pipelines.report.document import Download, FigureElement, Section, Table, write_document
from pipelines.report.report_data import (
    OTHER_GAMES,
    SYSTEMS,
    ZERO_SYSTEMS,
    ReportData,
    System,
    describe_self_play_network,
)

SYSTEM_TITLES = [system.title for system in SYSTEMS]


def _format_match(match: dict[str, Any]) -> str:
    return "won {wins} of {games} games; {elo:+.0f} Elo ({low:.0f} to {high:.0f})".format(**match)


def _create_summary_section(report_data: ReportData) -> Section:
    params, sources = report_data.params, report_data.sources
    expert_game_count = report_data.metrics["ingest"]["splits"]["train"]
    source_labels = [
        f"{name} (engine games, played by KataGo)" if name == SAMPLE_FILE else name for name in sources
    ]
    return Section(
        "Summary",
        [
            *head_to_head.create_parts(report_data),
            f"AlphaGo learnt from {expert_game_count:,} games in {', '.join(source_labels)}. "
            "The Zero systems learnt only from self-play. Each game other than Go has one "
            "section, and the remaining sections are about Go.",
            *report_data.list_gate_failures(),
            f"This is one run (seed {params.seed}) with komi {params.go.komi:g}. The intervals include the "
            "variance between games, but not between training seeds. The ratings depend on this run's "
            "network sizes and budgets, and cannot be compared with the papers' ratings.",
        ],
    )


def _create_ratings_section(report_data: ReportData) -> Section:
    standings, params = report_data.standings["go"], report_data.params
    batch_sizes = [settings.search.leaf_batch for settings in (params.ag_search, params.agz, params.az.go)]
    search_note = (
        f"The leaf batch sizes of AlphaGo, AlphaGo Zero and AlphaZero are {batch_sizes[0]}, {batch_sizes[1]} "
        f"and {batch_sizes[2]}. The players ag_sl and ag_rl sample moves from their policy networks without "
        "search. Games that differ only by a symmetry count as one distinct game. Ratings here are relative "
        "to a random player, so their intervals are wide and overlap; the summary compares the finished "
        "systems."
    )
    return Section(
        "Ratings",
        [
            f"{ratings.describe_method(standings)} {search_note}",
            [ratings.create_ratings_figure(standings, "ratings")],
            ratings.create_ratings_table(standings),
        ],
    )


def _create_cross_table_section(report_data: ReportData) -> Section:
    return Section("Cross-table", [*ratings.create_cross_table(report_data.standings["go"])])


def _create_learning_section(report_data: ReportData) -> Section:
    def create_elo_figure(measure: str, label: str, caption: str) -> FigureElement:
        return FigureElement(
            f"elo_by_{measure}", caption, figures.plot_learning_curves(report_data, SYSTEMS, measure, label)
        )

    def create_self_play_figure(measure: str, label: str, caption: str) -> FigureElement:
        return FigureElement(
            measure, caption, figures.plot_self_play_metric(report_data, ZERO_SYSTEMS, measure, label)
        )

    def create_alphago_figure(stage: str, measure: str, label: str, caption: str) -> FigureElement:
        return FigureElement(stage, caption, figures.plot_training_metric(report_data, stage, measure, label))

    metrics = report_data.metrics
    rollout_metrics, value_metrics = metrics["ag_rollout"], metrics["ag_value"]
    component_rows = [
        [
            "Rollout policy",
            f"{rollout_metrics['rollout_accuracy']:.1%} of {rollout_metrics['positions']:,} test moves",
        ],
        ["Tree policy", f"{rollout_metrics['tree_accuracy']:.1%} of the same moves"],
        ["SL policy", f"{metrics['ag_sl']['accuracy']:.1%} of {metrics['ag_sl']['positions']:,} test moves"],
        ["RL policy against SL", _format_match(metrics["ag_rl"]["against_ag_sl"])],
        [
            "Value network",
            f"(z - v)² of {value_metrics['value_mse']:.3f} on {value_metrics['positions']:,} held-out games, "
            f"{value_metrics['train_mse']:.3f} in training",
        ],
        [
            f"Search ({report_data.params.ag_search.search.simulations} simulations) against SL",
            _format_match(metrics["ag_search"]["against_ag_sl"]),
        ],
    ]
    value_stds = ", ".join(
        f"{title} {metrics[stage]['value_spread']:.2f}"
        for title, stage in zip(SYSTEM_TITLES, ("ag_value", "agz", "az_go"), strict=True)
    )
    return Section(
        "Learning",
        [
            [
                create_elo_figure(
                    "games",
                    "Games played in training",
                    "Hollow dots mark players that do not search. Expert games are not counted.",
                ),
                create_elo_figure(
                    "flops",
                    "Network operations (FLOPs)",
                    "The count includes training and its games, but not rollouts.",
                ),
            ],
            [
                create_self_play_figure(
                    "policy_loss",
                    "Policy loss",
                    "The policy loss is the cross-entropy with the search's visit distribution.",
                ),
                create_self_play_figure(
                    "value_loss", "Value loss", "The value loss is the mean of (z - v)² on the replay buffer."
                ),
                create_self_play_figure(
                    "game_length",
                    "Moves per game",
                    "The mean length of self-play games includes resigned games.",
                ),
                create_self_play_figure(
                    "first_player_wins",
                    "Black's win rate",
                    "A win rate near 0 or 1 suggests that self-play has collapsed.",
                ),
            ],
            f"The standard deviations of the value heads' outputs are: {value_stds}. "
            "A value of 0 means that the output is constant.",
            Table(["AlphaGo's component", "Result"], component_rows, numeric=False),
            [
                create_alphago_figure(
                    "ag_sl",
                    "validation_accuracy",
                    "Accuracy",
                    "The SL policy's accuracy is measured on validation games.",
                ),
                create_alphago_figure(
                    "ag_value",
                    "held_out_mse",
                    "(z - v)²",
                    "The value network's error is measured on held-out games. Always predicting 0 gives 1.",
                ),
            ],
        ],
    )


def _create_cost_section(report_data: ReportData) -> Section:
    costs = [report_data.get_cost(system) for system in SYSTEMS]
    row_formats = {
        "expert_games": ("Expert games", ","),
        "games": ("Games played, including gating matches", ","),
        "samples": ("Positions trained on", ","),
        "flops": ("Network FLOPs", ".2e"),
        "parameters": ("Network parameters in the player", ","),
        "seconds": ("Seconds, including start-up", ",.0f"),
    }
    rows = [
        [label, *(format(cost[key], format_spec) for cost in costs)]
        for key, (label, format_spec) in row_formats.items()
    ]
    hardware_descriptions = {
        "{cpu}; ranks: {ranks}, threads per rank: {threads}, GPUs per node: {gpus}".format(
            ranks=run["ranks"], **run["hardware"]
        )
        for run in report_data.runs.values()
    }
    return Section(
        "Cost", [Table(["", *SYSTEM_TITLES], rows), f"Hardware: {'. '.join(sorted(hardware_descriptions))}."]
    )


def _describe_network(network: NetworkSettings) -> str:
    if network.factory:
        return f"User-defined, from {network.factory}"
    tower = (
        f"{'residual' if network.residual else 'convolutional'} tower ({network.blocks} x {network.filters})"
    )
    return f"One {tower} with two heads" if network.dual else f"A {tower} for each of two heads"


def _create_zero_column(report_data: ReportData, system: System, exploration: str) -> list[str]:
    """Return a Zero system's column of the table that compares the three systems."""
    settings = report_data.get_loop_settings(system)
    symmetry_uses = [
        use
        for use, is_enabled in (("training", settings.augment), ("search", settings.search.symmetries))
        if is_enabled
    ]
    return [
        "Self-play games",
        "17 planes: stones and their history",
        _describe_network(settings.network),
        "The network's value",
        exploration,
        describe_self_play_network(settings, report_data.metrics[system.player]),
        f"In {' and '.join(symmetry_uses)}" if symmetry_uses else "None",
        "At a calibrated threshold" if settings.self_play.resignation.enabled else "Never",
    ]


def _create_comparison_section(report_data: ReportData) -> Section:
    params = report_data.params
    search = params.ag_search.search
    alphago_column = [
        "Expert games, then self-play games",
        f"{params.ag_sl.planes} planes, with liberties and ladders",
        f"Policy ({params.ag_sl.layers} x {params.ag_sl.filters}), value ({params.ag_value.layers} x "
        f"{params.ag_value.filters}) and two pattern policies",
        f"{1 - search.mixing:.0%} value network, {search.mixing:.0%} rollout",
        f"Constant, {search.c_puct:g}",
        "Policy networks, with no search",
        "In training and search",
        "Never",
    ]
    columns = (
        [
            "Learns from",
            "Input",
            "Networks",
            "Leaf evaluation",
            "Exploration",
            "Player of the training games",
            "Symmetries",
            "Resigns in training",
        ],
        alphago_column,
        _create_zero_column(report_data, ZERO_SYSTEMS[0], f"Constant, {params.agz.search.c_puct:g}"),
        _create_zero_column(
            report_data, ZERO_SYSTEMS[1], f"C(s), growing from 2 x {params.az.go.search.c_init:g}"
        ),
    )
    return Section(
        "How the systems differ",
        [Table(["", *SYSTEM_TITLES], list(map(list, zip(*columns, strict=True))), numeric=False)],
    )


def _create_games_section(report_data: ReportData) -> Section:
    games, diagrams = report_data.standings["go"].games, []
    game = games.game
    assert isinstance(game, Go)
    shown_move_count = game.area // 2
    for first, second in itertools.combinations(SYSTEMS, 2):
        pair_records = (record for record in games if set(record.players) == {first.player, second.player})
        for number, record in enumerate(
            itertools.islice(pair_records, report_data.params.report.sample_games), 1
        ):
            black, white = (first.title if name == first.player else second.title for name in record.players)
            result = f"{format_result(game, record)} after {len(record.moves)} moves"
            name = f"{first.player}-{second.player}-{number}"
            caption = f"{black} (Black) against {white}: {result}."
            diagram = draw_go_game(game, dataclasses.replace(record, moves=record.moves[:shown_move_count]))
            diagrams.append(FigureElement(name, caption, diagram, Download(".sgf", format_sgf(game, record))))
    note = (
        "The diagrams show the first tournament games of each pair of systems, up to move "
        f"{shown_move_count}. The SGF files hold the complete games."
    )
    return Section("Sample games", [note, diagrams])


def _create_departures_section(report_data: ReportData) -> Section:
    rows = [
        [row["setting"], format_value(row["ours"]), format_value(row["paper"])]
        for row in report_data.list_scaled_settings()
    ]
    later_methods = " ".join(report_data.list_later_methods())
    return Section(
        "Departures from the papers",
        [
            f"This run used the following methods, which are not in the papers. {later_methods}"
            if later_methods
            else "This run used no methods from later work.",
            Table(
                ["Setting", "This run", "Paper"],
                rows,
                collapsed_label=f"The {len(rows)} settings that differ from the papers",
            ),
            "alphakit's docs/fidelity.md lists the other departures, and the details that the papers omit.",
        ],
    )


def write_report(report_data: ReportData, output_directory: Path) -> None:
    """Write index.html, report.md, their figures and games, and results.json to `output_directory`."""
    size = report_data.params.go.size
    other_game_names = " and ".join(system.game for system in OTHER_GAMES)
    builders = (
        _create_summary_section,
        _create_ratings_section,
        _create_cross_table_section,
        _create_learning_section,
        _create_cost_section,
        _create_comparison_section,
        _create_games_section,
    )
    write_document(
        f"AlphaGo, AlphaGo Zero and AlphaZero on {size}x{size} Go, with AlphaZero on {other_game_names}",
        [
            *(build(report_data) for build in builders),
            *(other_games.create_section(report_data, system) for system in OTHER_GAMES),
            _create_departures_section(report_data),
        ],
        output_directory,
    )
    write_json(output_directory / "results.json", report_data.collect_results())
