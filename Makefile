PYTHON ?= python3
# MXNet needs a numpy that has no build for Python 3.12 or later.
MXNET_PYTHON ?= python3.11
BIN := .venv/bin

.PHONY: demo test test-mxnet test-toolkits lint install browser

demo: install
	$(BIN)/fluinad demo

test: .venv/.dev browser
	$(BIN)/pytest -n 2 --dist loadfile

test-mxnet: .venv/.dev .venv-sockeye1/.installed .venv-sockeye2/.installed
	$(BIN)/pytest -n 2 -m mxnet tests/trainers/sockeye/test_mxnet.py

test-toolkits: .venv/.dev .venv-marian/.installed .venv-joey/.installed
	$(BIN)/pytest -n 2 -m toolkits tests/trainers/test_other_toolkits.py

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install: .venv/.installed

.venv/.installed: pyproject.toml configs/sockeye3.txt
	$(PYTHON) -m venv .venv
	@echo "Installing. KenLM compiles for a few minutes the first time."
	$(BIN)/pip install --quiet --upgrade pip
	$(BIN)/pip install --quiet -r configs/sockeye3.txt -e '.[examples]'
	$(BIN)/pip install --quiet --no-deps sockeye==3.1.34
	touch $@

.venv/.dev: .venv/.installed
	$(BIN)/pip install --quiet --no-warn-conflicts -r configs/sockeye3.txt -e '.[dev]'
	touch $@

.venv-sockeye%/.installed: configs/sockeye%.txt
	$(MXNET_PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --no-deps -r $<
	touch $@

.venv-marian/.installed .venv-joey/.installed: .venv-%/.installed: configs/%.txt
	$(MXNET_PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet -r $<
	touch $@

# The system's Chromium if there is one or we may install it, and otherwise Playwright's.
browser: .venv/.dev
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null \
	  || { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium; } \
	  || $(BIN)/playwright install chromium
