# `make` builds .venv if needed and runs the pipeline to its report. `make test` runs the tests.
PYTHON ?= python$(shell cat .python-version)
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)
export DVC_NO_ANALYTICS := 1

.PHONY: report test lint bench gpu-check soak install

report: install
	"$(BIN)/alphakit" check
	"$(BIN)/dvc" repro report

test: install
	ALPHAKIT_THREADS=1 "$(BIN)/pytest" --numprocesses=2 --dist=loadgroup --no-loadscope-reorder

lint: install
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

bench: install benchmarks/.peers/installed
	"$(BIN)/python" benchmarks/run.py

gpu-check: install benchmarks/.peers/installed
	"$(BIN)/python" scripts/gpu_check.py $(OPTIONS)

soak: install
	ALPHAKIT_TEST_GAMES=2000 ALPHAKIT_TEST_EVERY_RANK=1 "$(BIN)/pytest" tests/integration/test_chess_and_shogi.py tests/end_to_end/test_distributed_stages.py
	"$(BIN)/python" scripts/soak.py "$$(mktemp -d)"

install: .venv/installed

# pip compiles bytecode on one core, and compileall on all. Some libraries ship files that do not compile.
.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install --quiet --no-compile --constraint constraints.txt --editable ".[dev,records]"
	"$(BIN)/python" -W ignore -m compileall -qq -j 0 .venv/lib || true
	touch $@

benchmarks/.peers/installed: benchmarks/peers.txt
	$(PYTHON) -m venv benchmarks/.peers
	benchmarks/.peers/bin/python -m pip install --quiet --requirement $< $(if $(shell command -v nvidia-smi),'jax[cuda13]')
	touch $@
