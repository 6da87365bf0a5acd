# Needs only Python 3.11 or later, with pip. Everything is installed into .venv.
PYTHON ?= python3
CORES ?= all
CONFIG ?= config/config.yaml

BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
TORCH := torch==2.13.0

.PHONY: run test test-long test-platform conda lint schema bench gpu-check setup

run: .venv/.installed
	@$(BIN)/python -m samefold run "$(CONFIG)" --cores $(CORES)

PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

test: setup
	$(PYTEST) -m "not long"

# Those that edit, kill or repeat whole studies.
test-long: setup .venv/other-sklearn
	OTHER_SKLEARN=.venv/other-sklearn $(PYTEST) -m long

# A saved model must predict the same under it.
.venv/other-sklearn: | setup
	$(PIP) --no-deps --only-binary :all: --target $@ scikit-learn==1.7.2

# Against a real SLURM and a real conda. These tests skip under `make test`, and may not here.
test-platform: setup
	SAMEFOLD_PLATFORM=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup -m platform

conda: setup
	test -d .venv/conda || $(BIN)/python .ci/install_conda.py "$(CURDIR)/.venv/conda"

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/snakefmt --check Snakefile rules workflow
	$(BIN)/snakemake --lint

schema: .venv/.installed
	$(BIN)/python -m samefold.workflow.config.schema > config/schema.yaml

# See benchmarks/README.md. Its options go in BENCH, as in BENCH='--parts epochs'.
bench: .venv/.installed
	$(PIP) --editable '.[bench]'
	$(BIN)/python benchmarks/speed.py $(BENCH)

# Writes results/gpu-check.txt. See docs/running.md.
gpu-check: setup
	$(BIN)/python benchmarks/gpu_check.py

setup: .venv/.installed-all

# On Linux, PyPI's torch brings gigabytes of CUDA. Without a GPU take the CPU build: from pip's
# own sources if they have it, else from PyTorch's index. For a V100 or P100, see docs/running.md.
.venv/.torch:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "samefold needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	@echo "Installing torch"
	@if [ "$$(uname -s)" != Linux ] || nvidia-smi -L >/dev/null 2>&1; then $(PIP) $(TORCH); \
	else $(PIP) --no-deps $(TORCH)+cpu 2>/dev/null \
		|| $(PIP) --no-deps $(TORCH)+cpu --index-url https://download.pytorch.org/whl/cpu; fi
	@touch $@

.venv/.installed: pyproject.toml .venv/.torch
	$(PIP) --editable .
	@touch $@

.venv/.installed-all: pyproject.toml .venv/.torch
	$(PIP) --editable '.[dev,shap,xgboost,catboost,tabicl]'
	@touch $@ .venv/.installed
