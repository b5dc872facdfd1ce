PYTHON ?= python3
BIN := .venv/bin
UV := .tools/uv/bin/uv
SERVICES := $(CURDIR)/.tools/services
CONDA := $(shell command -v micromamba || command -v mamba || command -v conda)
PROGRAMS := redis-server minio docker-compose
export PATH := $(PATH):$(SERVICES)/bin

.PHONY: install demo cluster services test lint

install: .venv/.synced

demo: install
	$(BIN)/facegrid demo

cluster: PROGRAMS := redis-server minio
cluster: install services
	@command -v redis-server >/dev/null && command -v minio >/dev/null
	$(BIN)/facegrid init
	@echo "Submit jobs from another terminal. Ctrl-C stops the cluster."
	@PATH="$(CURDIR)/$(BIN):$$PATH" exec honcho start

# Fetch the PROGRAMS from conda-forge if they are not on PATH. Only one test needs docker-compose.
services:
	@missing=$$(for program in $(PROGRAMS); do command -v $$program >/dev/null || printf ' %s' $$program; done); \
	if [ -z "$$missing" ]; then :; \
	elif [ -n "$(CONDA)" ]; then \
		echo "Fetching from conda-forge into $(SERVICES):$$missing"; \
		"$(CONDA)" create -q -y -p "$(SERVICES)" --override-channels -c conda-forge redis-server minio-server docker-compose; \
	else echo "These programs are not on PATH, and there is no micromamba, mamba or conda to fetch them:$$missing"; fi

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
