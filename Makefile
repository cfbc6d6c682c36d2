# Each target is a few plain commands, which `make -n TARGET` prints. See docs/setup.md.

PYTHON ?= python3
COLAB_PYTHON ?= python3.13
VENV ?= .venv
PY := $(VENV)/bin/python

.PHONY: lab test test-chapters test-gpu test-colab bench bench-browser chapters record stamp site handouts lint

lab: $(VENV)/installed-lab
	$(PY) -m jupyterlab --config=tools/jupyter_lab_config.py $(ARGS)

test: $(VENV)/installed-test
	$(PY) -m pytest $(ARGS)

test-chapters: $(VENV)/installed-test
	$(PY) -m pytest -m chapter $(ARGS)

test-gpu: $(VENV)/installed-test
	$(PY) -c "import sys, torch; torch.cuda.is_available() or sys.exit('PyTorch finds no CUDA GPU here.')"
	$(PY) -m pytest $(ARGS)
	$(PY) -m tests.benchmarks.devices
	$(PY) -m tests.benchmarks.reinforcement --device cuda

test-colab: $(VENV)/installed-test .venv-colab/installed
	$(PY) -m pytest -m colab $(ARGS)

bench: $(VENV)/installed-test
	$(PY) -m tests.benchmarks.step $(ARGS)
	$(if $(ARGS),,$(PY) -m tests.benchmarks.methods)
	$(if $(ARGS),,$(PY) -m tests.benchmarks.every_method)
	$(if $(ARGS),,$(PY) -m tests.benchmarks.reinforcement)
	$(if $(ARGS),,$(PY) -m tests.benchmarks.searches)
	$(if $(ARGS),,$(PY) -m tests.benchmarks.features)

bench-browser: $(VENV)/installed-test
	$(PY) -m tests.benchmarks.browser $(ARGS)

chapters: $(VENV)/installed-lab
	$(PY) -m tools.build $(ARGS)

record: $(VENV)/installed-lab
	$(PY) -m tools.record $(ARGS)

stamp: $(VENV)/installed-lab
	$(PY) -m tools.stamp $(ARGS)

site: $(VENV)/installed-site
	$(PY) -m tools.site $(ARGS)

handouts: $(VENV)/installed-lab
	$(PY) -m tools.handouts $(ARGS)

lint: $(VENV)/installed-dev
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(PY) -m mypy
	$(VENV)/bin/lint-imports

$(VENV)/pyvenv.cfg:
	$(PYTHON) -c "import sys; sys.version_info >= (3, 11) or sys.exit('Python 3.11 or newer is needed: make PYTHON=...')"
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

# An empty file records that an extra is installed, until pyproject.toml changes.
$(VENV)/installed-%: pyproject.toml | $(VENV)/pyvenv.cfg
	$(PY) -m pip install --editable ".[$*]"
	touch $@

.venv-colab/installed: tests/colab/requirements.txt
	$(COLAB_PYTHON) -m venv --clear .venv-colab
	.venv-colab/bin/python -m pip install --requirement $<
	touch $@
