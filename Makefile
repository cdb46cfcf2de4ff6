PYTHON ?= python3
BIN := .venv/bin
DEMO := build/demo

.PHONY: demo test lint docs

demo: .venv/ready
	$(BIN)/nnertk convert examples/sample --split 8:1:1 -o $(DEMO)
	$(BIN)/nnertk stats $(DEMO)/train.jsonl $(DEMO)/dev.jsonl $(DEMO)/test.jsonl
	$(BIN)/nnertk train $(DEMO)/train.jsonl --dev $(DEMO)/dev.jsonl -o $(DEMO)/model --overwrite
	$(BIN)/nnertk predict $(DEMO)/model $(DEMO)/test.jsonl -o $(DEMO)/predicted.jsonl
	$(BIN)/nnertk evaluate $(DEMO)/test.jsonl $(DEMO)/predicted.jsonl

test: .venv/ready
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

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
