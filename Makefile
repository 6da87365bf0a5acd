# Needs only Python 3.11 or later, with pip. Everything is installed into .venv.
PYTHON ?= python3
CORES ?= all
CONFIG ?= config/config.yaml

BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
LOCKED := --constraint requirements.lock
TORCH := $(shell grep -o '^torch==[0-9.]*' requirements.lock)
EVERYTHING := '.[dev,shap,xgboost,catboost,tabicl,serve]'

.PHONY: run test test-long test-platform test-lowest conda lint schema lock bench gpu-check gpu-pack setup

run: .venv/.installed
	@$(BIN)/python -m samefold run "$(CONFIG)" --cores $(CORES)

AT_ONCE ?= --numprocesses auto --maxprocesses 4 --dist loadgroup
PYTEST := $(BIN)/pytest $(AT_ONCE)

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

# At the oldest versions that pyproject.toml allows. PyPI's torch for Linux takes 5 GB, which
# UV_TORCH_BACKEND=cpu avoids.
test-lowest: .venv/.installed
	$(BIN)/uv venv --quiet --clear --python $(PYTHON) .venv/lowest
	$(BIN)/uv pip install --quiet --python .venv/lowest --resolution lowest-direct --editable $(EVERYTHING)
	.venv/lowest/bin/pytest $(AT_ONCE) -m "not long"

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

# Keeps every version that still fits, unless LOCK=--upgrade. Those that decide results are taken
# from envs/. CUDA's own packages are left to torch, whose CPU build has none, and which an
# Intel Mac cannot have.
lock: .venv/.installed
	$(BIN)/python .ci/pins.py > .venv/pins.txt
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --universal --python-version 3.11 \
		--fork-strategy fewest --constraint .venv/pins.txt --no-annotate \
		--custom-compile-command 'make lock' --output-file requirements.lock $(LOCK)
	grep -Ev "^(cuda-|nvidia-|triton=)|== 'x86_64' and sys_platform == 'darwin'" requirements.lock > .venv/lock
	mv .venv/lock requirements.lock

# See benchmarks/README.md. Its options go in BENCH, as in BENCH='--parts epochs'.
bench: .venv/.installed
	$(PIP) $(LOCKED) --editable '.[bench]'
	$(BIN)/python benchmarks/speed.py $(BENCH)

# Writes results/gpu-check.txt. See docs/running.md.
ifeq ($(wildcard packages),)
gpu-check: setup
	$(BIN)/python benchmarks/gpu_check.py $(CHECK)
else
gpu-check:
	PYTHONPATH="$(CURDIR)/scripts:$(CURDIR)/packages:$$PYTHONPATH" $(PYTHON) benchmarks/gpu_check.py $(CHECK)
endif

# The source, and the packages that `make gpu-check` needs on a node without a network.
NODE ?= --python-version 3.12 --python-platform x86_64-manylinux_2_28
PACK := dist/samefold-gpu
gpu-pack: .venv/.installed
	rm -rf $(PACK) && mkdir -p $(PACK)
	git ls-files -z -- ':!tests/released' ':!docs' | tar --null -cf - -T - | tar -xf - -C $(PACK)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --target $(PACK)/packages $(NODE) $(LOCKED) \
		--excludes benchmarks/not_packed.txt --requirement pyproject.toml hypothesis
	tar -czf $(PACK).tar.gz -C dist samefold-gpu && rm -r $(PACK) && du -h $(PACK).tar.gz

setup: .venv/.installed-all

# On Linux, PyPI's torch brings gigabytes of CUDA. Without a GPU take the CPU build: from pip's
# own sources if they have it, else from PyTorch's index. For a V100 or P100, see docs/running.md.
.venv/.torch: requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "samefold needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	@echo "Installing torch"
	@if [ "$$(uname -s)" != Linux ] || nvidia-smi -L >/dev/null 2>&1; then $(PIP) $(LOCKED) $(TORCH); \
	else $(PIP) --no-deps $(TORCH)+cpu 2>/dev/null \
		|| $(PIP) --no-deps $(TORCH)+cpu --index-url https://download.pytorch.org/whl/cpu; fi
	@touch $@

.venv/.installed: pyproject.toml requirements.lock .venv/.torch
	$(PIP) $(LOCKED) --editable .
	@touch $@

.venv/.installed-all: pyproject.toml requirements.lock .venv/.torch
	$(PIP) $(LOCKED) --editable $(EVERYTHING)
	@touch $@ .venv/.installed
