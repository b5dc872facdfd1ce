PYTHON ?= python3
BIN := .venv/bin
UV := .tools/uv/bin/uv
SERVICES := $(CURDIR)/.tools/services
CONDA := $(shell command -v micromamba || command -v mamba || command -v conda)
export PATH := $(PATH):$(SERVICES)/bin

.PHONY: install demo cluster services test lint

install: .venv/.synced

demo: install
	$(BIN)/facegrid demo

cluster: install services
	@command -v redis-server >/dev/null && command -v minio >/dev/null
	$(BIN)/facegrid init
	@echo "Submit jobs from another terminal. Ctrl-C stops the cluster."
	@PATH="$(CURDIR)/$(BIN):$$PATH" exec honcho start

# The programs that the cluster and its tests need, from conda-forge if they are not on PATH.
services:
	@if (command -v redis-server && command -v minio && command -v docker-compose) >/dev/null; then :; \
	elif [ -n "$(CONDA)" ]; then \
		"$(CONDA)" create -q -y -p "$(SERVICES)" --override-channels -c conda-forge redis-server minio-server docker-compose; \
	else echo "No micromamba, mamba or conda: redis-server and minio (and docker-compose, for one test) must be on PATH."; fi

test: lint services
	$(BIN)/pytest -n 3 --dist loadfile  # the fault tests mostly wait, so other files run beside them

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet uv

.venv/.synced: pyproject.toml uv.lock | $(UV)
	$(UV) sync --frozen --compile-bytecode --python $(PYTHON)
	touch $@
