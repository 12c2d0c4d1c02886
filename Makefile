PYTHON ?= python3
# MXNet needs a numpy that has no build for Python 3.12 or later.
MXNET_PYTHON ?= python3.11
BIN := .venv/bin
# The demo and the tests start hundreds of processes, which would each compile the same files.
unexport PYTHONDONTWRITEBYTECODE
# setuptools warns of every editable install that maps a folder to another name, as hooks/ needs.
INSTALL := PYTHONWARNINGS='ignore:Editable installation' $(BIN)/pip install --quiet -r configs/sockeye3.txt

.PHONY: demo test test-quick test-mxnet test-toolkits lint install browser chromium lmplz

demo: install
	$(BIN)/fluinad demo

test: .venv/.dev browser
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

# No training, download or browser. tests/quick.py says which tests are left out.
test-quick: .venv/.dev
	$(BIN)/pytest -n 2 --dist loadfile --quick

test-mxnet: .venv/.dev .venv-sockeye1/.installed .venv-sockeye2/.installed
	$(BIN)/pytest -n 2 -m mxnet tests/trainers/sockeye/test_mxnet.py

test-toolkits: .venv/.dev .venv-marian/.installed .venv-joey/.installed .venv-comet/.installed
	$(BIN)/pytest -n 2 -m toolkits tests/trainers/test_other_toolkits.py tests/judges/test_comet.py

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/complexipy fluinad_monitor hooks --max-complexity-allowed 15 --failed --no-ignore
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

install: .venv/.installed

.venv/.installed: pyproject.toml configs/sockeye3.txt
	$(PYTHON) -m venv .venv
	@echo "Installing. KenLM compiles for a few minutes the first time."
	$(BIN)/pip install --quiet --upgrade pip
	$(INSTALL) -e '.[examples]'
	$(BIN)/pip install --quiet --no-deps sockeye==3.1.34
	$(BIN)/python -m compileall -q fluinad_monitor hooks
	touch $@

.venv/.dev: .venv/.installed
	$(INSTALL) --no-compile --no-warn-conflicts -e '.[dev]'
	touch $@

.venv-sockeye%/.installed: configs/sockeye%.txt
	$(MXNET_PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --no-compile --no-deps -r $<
	touch $@

.venv-marian/.installed .venv-joey/.installed .venv-comet/.installed: .venv-%/.installed: configs/%.txt
	$(MXNET_PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet -r $<
	touch $@

# KenLM's own estimator, which the tests compare ours with. It needs Boost.
lmplz: .venv-kenlm/bin/lmplz

.venv-kenlm/bin/lmplz:
	[ "$$(id -u)" != 0 ] || { apt-get update -qq && apt-get install -y -qq --no-install-recommends \
	  libboost-program-options-dev libboost-system-dev libboost-test-dev libboost-thread-dev; }
	$(PYTHON) -m venv .venv-kenlm/pip
	.venv-kenlm/pip/bin/pip download --quiet --no-deps --no-binary kenlm -d .venv-kenlm kenlm==0.3.0
	tar -xf .venv-kenlm/kenlm-0.3.0.tar.gz -C .venv-kenlm
	cmake -S .venv-kenlm/kenlm-0.3.0 -B .venv-kenlm -DCMAKE_BUILD_TYPE=Release -Wno-dev >/dev/null
	cmake --build .venv-kenlm --parallel 2 --target lmplz build_binary >/dev/null 2>&1

# The system's Chromium if there is one or we may install it, and otherwise Playwright's.
HAS_CHROMIUM := command -v chromium >/dev/null || command -v chromium-browser >/dev/null

browser: .venv/.dev chromium
	@$(HAS_CHROMIUM) || $(BIN)/playwright install chromium

chromium:
	@$(HAS_CHROMIUM) || [ "$$(id -u)" != 0 ] \
	  || { apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium; } || true
