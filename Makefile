PYTHON ?= python3.11
BIN := .venv/bin
# The oldest Optuna that the samplers support, tested beside the pinned one.
OLD_OPTUNA := .venv/optuna-4.8.0

.PHONY: demo test lint docs bench bench-quick timings stress recipes

demo: .venv/.installed
	$(BIN)/bandit-hpo forecast --demo

test: lint $(OLD_OPTUNA)
	PYTHONPATH=$(OLD_OPTUNA) $(BIN)/pytest -q -n 2 tests/samplers
	$(BIN)/pytest -q -n 2

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.installed
	$(BIN)/python docs/make_api.py > docs/api.md

timings: .venv/.installed
	$(BIN)/python benchmarks/features.py

stress: .venv/.installed
	$(BIN)/python benchmarks/stress.py

bench: .venv/.installed-bench
	$(BIN)/python benchmarks/run.py $(PARTS)

bench-quick: .venv/.installed-bench
	$(BIN)/python benchmarks/run.py --quick $(PARTS)

# The recipes need heavy packages, which get an environment of their own.
recipes: .venv-recipes/.installed
	for recipe in integrations/recipes/*.py; do .venv-recipes/bin/python $$recipe || exit 1; done

.venv-recipes/.installed: integrations/requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv-recipes
	.venv-recipes/bin/pip install --quiet -r integrations/requirements.txt -e ".[dask]"
	touch $@

.venv/.installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation -e .
	touch $@

.venv/.installed-bench: benchmarks/requirements.txt .venv/.installed
	$(BIN)/pip install --quiet -c requirements.txt -r benchmarks/requirements.txt
	touch $@

$(OLD_OPTUNA): | .venv/.installed
	$(BIN)/pip install --quiet --no-deps --target $@ optuna==4.8.0
