"""The `export` command, which writes game records, training arrays or an ONNX model."""

import contextlib
import itertools
import json
import shutil
import tempfile
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
import onnx

from alphakit import Dataset, open_dataset
from alphakit.api.encodings import Planes, get_encoding
from alphakit.api.player_spec import resolve_trained_player
from alphakit.core.arrays import Array
from alphakit.core.errors import AlphakitError
from alphakit.core.files import require_new_path, write_atomically
from alphakit.core.progress import Progress
from alphakit.games.go.game import Go
from alphakit.games.go.scoring import AdjudicatedGo
from alphakit.games.interface import Game
from alphakit.networks.model import Model
from alphakit.networks.onnx_graph import build_onnx_graph
from alphakit.networks.stored_graph import iterate_messages
from alphakit.records.formats import FORMATS, require_writable
from alphakit.records.go_records import create_final_position
from alphakit.records.record import Ending, GameRecord

BATCH_SIZE = 1024


def _select_scoring_rules(rules: Game, record: GameRecord) -> Game:
    """Return the game whose scoring gives `record.result`, so that SGF's RE keeps the stored winner.

    Go games against an external engine are scored after removing dead stones, which datasets do not record.
    """
    if isinstance(rules, Go) and record.ending in (Ending.RULES, Ending.MOVE_CAP):
        margin = rules.compute_margin(create_final_position(rules, record))
        if np.sign(margin) != record.result:
            return AdjudicatedGo(rules.size, rules.komi)
    return rules


def _write_games(dataset: Dataset, path: Path, limit: int | None) -> dict[str, Any]:
    formats, count = FORMATS[dataset.rules.name], min(len(dataset), limit or len(dataset))
    with path.open("wb") as file, Progress("export", count, "games") as progress:
        for index, game in enumerate(itertools.islice(dataset, count)):
            rules = _select_scoring_rules(dataset.rules, game.record)
            file.write(formats.game_separator * (index > 0) + formats.write(rules, game.record))
            progress.advance()
    return {"games": count}


def _write_array_header(file: IO[bytes], template: Array, row_count: int) -> None:
    """Write the .npy header of `row_count` rows with the dtype and row shape of `template`."""
    header = {"descr": template.dtype.str, "fortran_order": False, "shape": (row_count, *template.shape[1:])}
    np.lib.format.write_array_header_1_0(file, header)


def _write_examples(dataset: Dataset, path: Path, limit: int | None, planes: Planes) -> dict[str, Any]:
    """Write the first `limit` training examples as an .npz archive.

    A zip file has one open entry at a time, so the planes are streamed into the archive and the smaller
    arrays are buffered in temporary files.
    """
    count = min(dataset.example_count, limit or dataset.example_count)
    if not count:
        raise AlphakitError("the dataset holds no positions")
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        contextlib.ExitStack() as stack,
    ):
        first_example = dataset.examples([0], planes)
        temporary_files = {
            name: stack.enter_context(tempfile.TemporaryFile(dir=path.parent))
            for name in first_example
            if name != "planes"
        }
        with (
            archive.open("planes.npy", "w", force_zip64=True) as entry,
            Progress("export", count, "positions") as progress,
        ):
            files = temporary_files | {"planes": entry}
            for name, template in first_example.items():
                _write_array_header(files[name], template, count)
            for start in range(0, count, BATCH_SIZE):
                for name, column in dataset.examples(
                    range(start, min(start + BATCH_SIZE, count)), planes
                ).items():
                    files[name].write(column.tobytes())
                progress.advance(len(column))
        for name, file in temporary_files.items():
            file.seek(0)
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                shutil.copyfileobj(file, entry)
        with archive.open("one.npy", "w") as entry:
            np.save(entry, get_encoding(dataset.rules, planes).one)
    return {"positions": count, "arrays": [*first_example, "one"]}


def _load_only_model(source: str) -> Model:
    """Load the model file `source`, or the network of the player `source` if it has exactly one."""
    if source.endswith(".safetensors"):
        return Model.load(Path(source))
    if (trained := resolve_trained_player(source)) is None:
        raise AlphakitError(f"{source} has no network to export")
    if len(trained.paths) > 1:
        paths = " or ".join(map(str, trained.paths.values()))
        raise AlphakitError(f"this player has several networks; export {paths}")
    return trained.load_model(*trained.paths)


def _remove_input_padding(graph: onnx.GraphProto, padding: int) -> None:
    """Make `planes` take `padding` fewer channels, and append those zero channels inside the graph."""
    graph.input[0].type.tensor_type.shape.dim[-1].dim_value -= padding
    for message in iterate_messages(graph):
        if isinstance(message, onnx.NodeProto):
            message.input[:] = ["padded_planes" if name == "planes" else name for name in message.input]
    pads = np.array([0] * 7 + [padding], np.int64)
    graph.initializer.append(onnx.numpy_helper.from_array(pads, "planes_pads"))
    graph.node.insert(0, onnx.helper.make_node("Pad", ["planes", "planes_pads"], ["padded_planes"]))


def _write_model(source: str, path: Path) -> dict[str, Any]:
    model = _load_only_model(source)
    *board_shape, channel_count = model.card["input_shape"]
    # AlphaGo's policy network is given all 48 planes, which need no padding, even if it reads fewer.
    plane_count = model.card["architecture"]["planes"] if "value" in model.card["outputs"] else channel_count
    graph = onnx.load_from_string(build_onnx_graph(model, int8=False))
    _remove_input_padding(graph.graph, channel_count - plane_count)
    graph = onnx.shape_inference.infer_shapes(graph)
    input_shape = [*board_shape, plane_count]
    onnx.helper.set_model_props(graph, {"card": json.dumps(model.card | {"input_shape": input_shape})})
    path.write_bytes(graph.SerializeToString())
    return {"input": {"planes": ["batch", *input_shape]}, "outputs": list(model.card["outputs"])}


def export_source(source: str, output_path: Path, planes: Planes, limit: int | None) -> dict[str, Any]:
    """Export `source` in the format that the extension of `output_path` selects, and return a summary."""
    require_new_path(output_path)
    suffix = output_path.suffix.lower()
    supported_suffixes = [*(formats.suffixes[0] for formats in FORMATS.values()), ".npz", ".onnx"]
    if suffix not in supported_suffixes:
        raise AlphakitError(f"{output_path.name} should end in one of {', '.join(supported_suffixes)}")
    with write_atomically(output_path) as temporary:
        if suffix == ".onnx":
            return _write_model(source, temporary)
        dataset = open_dataset(source)
        if suffix == ".npz":
            return _write_examples(dataset, temporary, limit, planes)
        if dataset.rules.name not in FORMATS:
            raise AlphakitError(f"{dataset.rules.name} has no record format; export its games as .npz")
        require_writable(dataset.rules, output_path)
        return _write_games(dataset, temporary, limit)
