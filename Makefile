# `make league ARGS="mybot.py greedy"` passes arguments on. PYTHON names the interpreter to use.
PYTHON ?= python3 python3.14 python3.13 python3.12 python3.11
BENCH ?= referee solver site ladder
BIN := .venv/bin
# Without cached bytecode, each of the thousands of processes that the tests start would compile its imports.
# The tools that the tests run are no part of this make, so they do not get its flags.
PYTEST := PYTHONDONTWRITEBYTECODE= MAKEFLAGS= $(BIN)/pytest
# Three at once suit two cores, since many tests wait for a bot.
SPREAD := -n 3 --dist loadfile

.PHONY: league serve test test-slow test-all test-oldest test-windows lint bench soak fuzz

league: .venv/installed
	$(BIN)/diam-arena league $(ARGS)

serve: .venv/installed-server
	$(BIN)/diam-arena serve $(ARGS)

test: .venv/installed-dev
	$(PYTEST) $(SPREAD) -m "not slow and not oldest and not windows" $(ARGS)

test-slow: .venv/installed-dev node_modules/installed
	$(PYTEST) $(SPREAD) --no-loadscope-reorder -m slow $(ARGS)

# The quick and the slow in one run share their fixtures, and the quick fill the time while the last slow one ends.
test-all: .venv/installed-dev node_modules/installed
	$(PYTEST) $(SPREAD) --no-loadscope-reorder -m "not oldest and not windows" $(ARGS)

test-oldest: .venv/installed-dev
	$(PYTEST) $(ARGS) -m oldest tests/oldest

test-windows: .venv/installed-dev
	$(PYTEST) $(ARGS) -m windows tests/windows

lint: .venv/installed-dev node_modules/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/djlint --check arena/diam_arena/site/templates
	$(BIN)/djlint --check --profile jinja arena/diam_arena/report/page/templates
	$(BIN)/djlint --check --profile jinja arena/diam_arena/course/templates
	for system in win32 darwin linux; do $(BIN)/mypy --platform $$system || exit 1; done
	$(BIN)/mypy sample_bots/diam_sample_bots/starters/python/bot.py
	$(BIN)/lint-imports
	npm run --silent lint

bench: .venv/installed-dev
	for name in $(BENCH); do $(BIN)/python -m tests.benchmarks.$$name || exit 1; done

soak fuzz: .venv/installed-dev
	$(BIN)/python -m tests.benchmarks.$@ $(ARGS)

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/installed-server: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[server,solver]"
	@touch $@ .venv/installed

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[dev,solver,cluster,learning,server]"
	@touch $@ .venv/installed

node_modules/installed: package.json
	npm install --silent --no-package-lock --no-audit --no-fund
	@touch $@

$(BIN)/pip:
	@for python in $(PYTHON); do \
	  $$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || continue; \
	  $$python -m venv .venv >/dev/null 2>&1 && exit 0; \
	  rm -rf .venv; \
	  echo "$$python cannot make a virtual environment. On Debian or Ubuntu: sudo apt install python3-venv" >&2; \
	  exit 1; \
	done; \
	echo "Diam Arena needs Python 3.11 or later. Install it from python.org or your system's packages" >&2; \
	echo "(sudo apt install python3 python3-venv), or name it: make PYTHON=/path/to/python" >&2; \
	exit 1
