PYTHON ?= python3
VENV ?= .venv
DATA ?= ../shared/data
BIN := $(VENV)/bin
NODE := node_modules/.package-lock.json

.PHONY: run test lint models finder

run: $(VENV)/.installed
	$(BIN)/leafapp serve $(ARGS)

test: $(VENV)/.installed-dev $(NODE)
	$(BIN)/python -m pytest $(ARGS)

lint: $(VENV)/.installed-dev $(NODE)
	node_modules/.bin/biome ci
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

models: $(VENV)/.installed
	$(BIN)/python -m shipping models $(DATA)

finder: $(VENV)/.installed
	$(BIN)/python -m pip install -e ".[finder]"
	$(BIN)/python -m shipping finder $(DATA)

$(VENV)/.installed: requirements.txt pyproject.toml
	$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11) and 'Leafapp needs Python 3.11 or later.')"
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --no-compile -r requirements.txt -e .
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(BIN)/python -m pip install --no-compile -c requirements.txt -e ".[dev]"
	touch $@

# The JavaScript linter, and onnxruntime-web for the tests of the offline app.
$(NODE): package-lock.json
	npm ci --no-audit --no-fund
	touch $@
