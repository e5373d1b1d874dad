BIN := .venv/bin
QUICK := $(addprefix tests/sources/test_,cells.py files.py registers.py versions.py) tests/sources/formats \
	tests/simulate/test_simulated_tables.py tests/models/metrics tests/features/test_declaration.py \
	tests/features/test_fingerprints.py tests/models/crisis/test_gate.py tests/models/crisis/test_notes.py \
	tests/models/crisis/test_split.py tests/models/classifiers/test_measures.py

.PHONY: demo test test-quick test-long lint types sql bench setup generate lock

demo: setup
	$(BIN)/mhmodels demo

test: setup lint
	scripts/install-browser
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

test-quick: setup
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile $(QUICK)

# The whole fault suite, Airflow's services, Celery and ODBC. Some need redis-server, isql and psqlODBC, or root.
test-long: setup
	OMP_NUM_THREADS=1 $(BIN)/pytest -m long

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(MAKE) --no-print-directory -j2 types sql

types:
	$(BIN)/mypy

sql:
	$(BIN)/sqlfluff lint dbt_project mhmodels --processes 2

# The figures of docs/performance.md. It takes hours. BENCH names some of them, and DATA the folder of public data.
bench: setup
	scripts/bench $(BENCH)

setup: .venv/installed
	scripts/install-postgres

.venv/installed: requirements.lock pyproject.toml .python-version
	scripts/install-python
	touch $@

generate: setup
	$(BIN)/python -m mhmodels.features.generate
	$(BIN)/python -m scripts.references

# Needs uv. It leaves out CUDA's packages, which torch brings where it needs them; gensim, which scripts/install-gensim
# builds; and dbt's experimental parser, which we do not use, and which downloads a binary while it installs.
lock:
	echo dbt-core-experimental-parser | uv pip compile pyproject.toml --extra dev --extra celery --extra word2vec \
		--upgrade --universal --python-version $$(cat .python-version) --no-header --no-annotate --quiet \
		--excludes - --no-emit-package gensim --output-file requirements.lock
	sed -i.old -E '/^(nvidia-|cuda-|triton)/d' requirements.lock && rm requirements.lock.old
