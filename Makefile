PYTHON ?= python3
MARKS ?= not slow and not long
BIN = .venv/bin
READY = .venv/ready

.PHONY: demo quick test lint soak benchmark

demo: $(READY)
	$(BIN)/faultlab demo

quick: $(READY)
	$(BIN)/python -m pytest tests/graders tests/quick tests/manifest

test: $(READY)
	$(BIN)/python -m pytest -m "$(MARKS)" -n 4 --dist worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m tests.lint_environments
	$(BIN)/lint-imports

soak: $(READY)
	$(BIN)/python -m pytest -m "slow or long" -n 2
	$(BIN)/faultlab env check
	$(BIN)/python -m tests.soak

benchmark: $(READY)
	$(BIN)/python -m tests.speed

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
