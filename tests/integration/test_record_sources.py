"""Record sources: size limits, archives, symbolic links, and downloads with retries."""

import gzip
import hashlib
import http.server
import io
import socket
import tarfile
import threading
import tracemalloc
import zipfile
from compression import zstd

import pytest

from alphakit.core.errors import AlphakitError
from alphakit.records import downloads, sources
from alphakit.records.pgn import split_pgn
from alphakit.records.sgf import split_games
from alphakit.records.sources import Sources

SGF = b"(;SZ[9];B[ee])"


def read_source(source, download_directory=None):
    record_sources = Sources([str(source)], [".sgf"], download_directory)
    return [content for _, content in record_sources], record_sources.checksums


@pytest.mark.parametrize(
    ("content", "limit"),
    [(b"(;B[aa]" * 10_001, "10,000 nested variations"), (b"(;C[" + b"x" * (16 << 20) + b"])", "16 MiB")],
    ids=["nesting", "size"],
)
def test_the_error_for_a_game_over_a_limit_names_the_file_and_the_limit(content, limit):
    with pytest.raises(AlphakitError, match=f"big.sgf holds a game over the limit of {limit}"):
        list(split_games(content, "big.sgf"))


def test_excessive_decompression_is_rejected(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MAX_FILE_BYTES", 1 << 20)
    (tmp_path / "one.sgf.gz").write_bytes(gzip.compress(bytes(2 << 20)))
    with pytest.raises(AlphakitError, match="over the limit"):
        read_source(tmp_path / "one.sgf.gz")
    with zipfile.ZipFile(tmp_path / "many.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for index in range(4):
            archive.writestr(f"{index}.sgf", bytes(1 << 20))
    with pytest.raises(AlphakitError, match="over 200 times its size"):
        read_source(tmp_path / "many.zip")


def test_reading_an_archive_writes_no_file_for_any_member_name(tmp_path, monkeypatch):
    (working_directory := tmp_path / "inside").mkdir()
    monkeypatch.chdir(working_directory)
    with tarfile.open("games.tar", "w") as tar:
        member = tarfile.TarInfo("../outside.sgf")
        member.size = len(SGF)
        tar.addfile(member, io.BytesIO(SGF))
    assert read_source("games.tar")[0] == [SGF]
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["games.tar", "inside"]


@pytest.fixture
def flaky_server(monkeypatch):
    """Yield a URL, and a mutable queue of the failures to inject into the next responses."""
    failures, shutdown_event = [], threading.Event()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if (failure := failures.pop(0) if failures else None) == "timeout":
                shutdown_event.wait()
                return
            self.send_response(503 if failure == "unavailable" else 200)
            self.send_header("Content-Length", str(len(SGF) + (failure == "incomplete")))
            self.end_headers()
            self.wfile.write(SGF)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "RETRY", downloads.RETRY.new(backoff_factor=0))
    monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", 1)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/game.sgf", failures
        shutdown_event.set()
        server.shutdown()


def test_a_download_is_retried_checksummed_and_cached(flaky_server, tmp_path):
    url, failures = flaky_server
    failures += ["timeout", "unavailable", "incomplete"]
    games, (entry,) = read_source(url, tmp_path)
    assert (games, entry["download_sha256"]) == ([SGF], hashlib.sha256(SGF).hexdigest())
    failures += ["unavailable"] * 4
    assert read_source(url, tmp_path)[0] == [SGF]
    with pytest.raises(AlphakitError, match="503"):
        read_source(url)
    assert not failures
    failures += ["incomplete"] * 4
    with pytest.raises(AlphakitError, match=r"cannot download .*IncompleteRead"):
        read_source(url, tmp_path / "empty")
    assert not failures
    assert not list((tmp_path / "empty").iterdir())


def test_a_download_uses_the_configured_proxy(flaky_server, monkeypatch):
    proxy_url = flaky_server[0].removesuffix("/game.sgf")
    monkeypatch.setenv("http_proxy", proxy_url)
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.delenv("NO_PROXY", raising=False)
    with socket.socket() as refusing_socket:  # Bound but not listening: a direct request fails.
        refusing_socket.bind(("127.0.0.1", 0))
        assert read_source(f"http://127.0.0.1:{refusing_socket.getsockname()[1]}/game.sgf")[0] == [SGF]


def test_a_download_over_the_size_limit_is_rejected(flaky_server, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_BYTES", len(SGF) - 1)
    with pytest.raises(AlphakitError, match="over the limit"):
        read_source(flaky_server[0])


def test_symbolic_link_loops_yield_each_file_once(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/game.sgf").write_bytes(SGF)
    for name in ("a", "b", "inner/c"):
        (tmp_path / name).symlink_to(tmp_path)
    assert read_source(tmp_path)[0] == [SGF]


@pytest.mark.parametrize("corruption", ["truncated", "corrupt header", "concatenated"])
def test_a_truncated_or_corrupt_tar_archive_is_an_error(corruption, tmp_path):
    with tarfile.open(path := tmp_path / "games.tar", "w") as tar:
        for name in ("a.sgf", "b.sgf"):
            member = tarfile.TarInfo(name)
            member.size = len(SGF)
            tar.addfile(member, io.BytesIO(SGF))
    content = path.read_bytes()
    corrupt_contents = {
        "truncated": content[:1024],
        "corrupt header": content.replace(b"b.sgf", b"c.sgf"),
        "concatenated": content * 2,
    }
    path.write_bytes(corrupt_contents[corruption])
    with pytest.raises(AlphakitError, match="truncated or damaged"):
        read_source(path)


def test_a_multi_frame_zstandard_pgn_streams_past_the_file_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MAX_FILE_BYTES", 1 << 10)
    monkeypatch.setattr(sources, "MAX_EXPANSION", 10_000)
    text = (b'[Event "a"]\n\n1. e4 {' + b"x" * 20_000 + b"} e5 1-0\n\n") * 200
    skippable_frame = bytes.fromhex("502a4d18 04000000 00000000")  # pzstd writes one before each frame.
    frames = (
        skippable_frame + zstd.compress(text[offset : offset + 999_983])
        for offset in range(0, len(text), 999_983)
    )
    (path := tmp_path / "games.pgn.zst").write_bytes(b"".join(frames))
    files = Sources([str(path)], [".pgn"])
    tracemalloc.start()
    moves = [game.moves for name, stream in files for game in split_pgn(stream, name)]
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert moves == [["e4", "e5"]] * 200
    assert peak_bytes < len(text) / 4
    assert files.checksums[0]["sha256"] == hashlib.sha256(text).hexdigest()
    path.write_bytes(path.read_bytes() + b"not a zstandard frame")
    with pytest.raises(AlphakitError, match=r"cannot read .*games\.pgn\.zst"):
        [game for name, stream in files for game in split_pgn(stream, name)]
