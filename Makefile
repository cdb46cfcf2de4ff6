PYTHON ?= python3
BIN := .venv/bin
DEMO := build/demo
GENIA ?= genia

.PHONY: demo test lint docs gpu-check

demo: .venv/ready
	$(BIN)/nnertk convert examples/sample --split 8:1:1 -o $(DEMO)
	$(BIN)/nnertk stats $(DEMO)/train.jsonl $(DEMO)/dev.jsonl $(DEMO)/test.jsonl
	$(BIN)/nnertk train $(DEMO)/train.jsonl --dev $(DEMO)/dev.jsonl -o $(DEMO)/model --overwrite
	$(BIN)/nnertk predict $(DEMO)/model $(DEMO)/test.jsonl -o $(DEMO)/predicted.jsonl
	$(BIN)/nnertk evaluate $(DEMO)/test.jsonl $(DEMO)/predicted.jsonl

test: .venv/ready
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

# It uses .venv if that is built, and otherwise $(PYTHON), which must have nnertk, pytest, pytest-xdist and hypothesis.
gpu-check: PYTHON := $(if $(wildcard .venv/ready),$(BIN)/python,$(PYTHON))
gpu-check:
	@test -f $(GENIA)/test.jsonl || { echo "Convert GENIA into $(GENIA), or name its folder: make gpu-check GENIA=PATH"; exit 1; }
	@$(PYTHON) -c "import sys, torch; sys.exit(None if torch.cuda.is_available() else 'PyTorch finds no GPU.')"
	$(PYTHON) -m pytest -m gpu -n auto --maxprocesses 8 --dist worksteal tests/models
	$(PYTHON) benchmarks/gpu.py $(GENIA)

# cli/ and converters/ install inside nnertk/. mypy cannot follow that, so it is shown a folder of links.
lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed/nnertk
	ln -s "$(CURDIR)"/nnertk/* "$(CURDIR)/cli" "$(CURDIR)/converters" build/typed/nnertk/
	cd build/typed && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache nnertk ../../benchmarks ../../examples

docs: .venv/ready
	$(BIN)/python -m tests.reference

# torch goes first and alone, so that no other package chooses its build.
.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt torch
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@
