PYTHON ?= python3
VENV ?= .venv
WHEELS ?= $(HOME)/.cache/botplan/wheels
BIN := $(VENV)/bin
LLAMA := $(shell grep -o 'llama-cpp-python[^"]*' pyproject.toml | head -1)

.PHONY: run test lint install

run: $(VENV)/installed
	$(BIN)/botplan --home . $(ARGS)

test: install
	$(BIN)/pytest $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install: $(VENV)/installed-dev

# llama-cpp-python compiles for several minutes, so its wheel is kept outside the checkout.
$(VENV)/installed: pyproject.toml
	@echo "Installing botplan into $(VENV)."
	@$(PYTHON) -m venv $(VENV)
	@$(BIN)/pip install --quiet --no-index --no-deps --find-links "$(WHEELS)" "$(LLAMA)" 2>/dev/null || { \
		echo "Building llama-cpp-python, once. This takes about ten minutes on two cores."; \
		CMAKE_ARGS="-DLLAVA_BUILD=OFF $(CMAKE_ARGS)" $(BIN)/pip wheel --no-deps --wheel-dir "$(WHEELS)" "$(LLAMA)"; }
	@$(BIN)/pip install --quiet --find-links "$(WHEELS)" --editable ".[mcp]"
	@$(BIN)/pip install --quiet --find-links "$(WHEELS)" --editable ".[zim]" 2>/dev/null || \
		echo "The zim extra cannot be installed on this Python, so there is no offline Wikipedia."
	@touch $@

# The tests need the embeddings and tune extras, and so torch. PINS can name a build of it, as in PINS=torch==2.13.0.
$(VENV)/installed-dev: $(VENV)/installed
	@echo "Installing what the tests need."
	@$(BIN)/pip install --quiet --find-links "$(WHEELS)" $(PINS) --editable ".[dev]"
	@touch $@
