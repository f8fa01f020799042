PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-lowest test-bounds test-old-client lint bench

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-%: .venv/installed
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@

demo: .venv/installed
	PATH="$(CURDIR)/$(BIN):$$PATH" sh examples/demo.sh

test: .venv/installed-dev
	$(BIN)/pytest -q -n 2

# The smoke test, on the lowest version of each dependency that pyproject.toml allows.
.venv/lowest/installed: pyproject.toml .ci/lowest.py
	$(PYTHON) -m venv --clear $(@D)
	$(PYTHON) .ci/lowest.py cluster kafka > $(@D)/pins.txt
	$(@D)/bin/pip install --quiet --no-compile --requirement $(@D)/pins.txt pytest
	touch $@

test-lowest: .venv/lowest/installed
	NUMBA_CACHE_DIR=$(CURDIR)/$(<D)/compiled $(<D)/bin/pytest -q tests/test_smoke.py

# Numba's cache does not tell checked code from unchecked, so this has a cache of its own.
test-bounds: .venv/installed-dev
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(CURDIR)/.venv/compiled-with-checks \
		$(BIN)/pytest -q tests/test_kernels.py

# The oldest client that docs/sql.md names.
.venv/old-client/installed: Makefile
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet duckdb==1.1.0
	touch $@

test-old-client: .venv/installed-dev .venv/old-client/installed
	MINER_TEST_CLIENT=$(CURDIR)/.venv/old-client/bin/python $(BIN)/pytest -q tests/test_clients.py

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks $(ARGS)
