PYTHON ?= python3
KAFKA_PORT ?= 9092
LABEL_STUDIO_PORT ?= 8080
BIN := .venv/bin

.PHONY: faults soak demo test test-deploy test-label-studio label-studio generate lint install kafka bench

demo: install  ## Watch a simulated crowd settle tasks
	@$(BIN)/sbic demo

test: .venv/dev  ## Run the tests, on a real Kafka broker and in a real browser
	$(if $(SBIC_TEST_BROKERS),,tests/broker/jars.sh)
	tests/browser/chromium.sh
	$(BIN)/python -m tests.kernels
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder $(PYTEST_ARGS)

test-deploy: .venv/dev  ## Check the image, chart, compose file and alerts (needs micromamba)
	$(if $(SBIC_TEST_BROKERS),,tests/broker/jars.sh)
	tests/deploy/tools.sh
	$(BIN)/pytest -m deploy tests/deploy $(PYTEST_ARGS)

test-label-studio: .venv/dev  ## Test the connector on a real Label Studio (slow)
	$(if $(SBIC_TEST_BROKERS),,tests/broker/jars.sh)
	PYTHON=$(PYTHON) tests/labelstudio/studio/install.sh
	$(BIN)/pytest -m label_studio tests/labelstudio $(PYTEST_ARGS)

faults: .venv/dev  ## Inject every fault, on real brokers
	tests/broker/jars.sh
	$(BIN)/pytest -m 'not soak' tests/faults $(PYTEST_ARGS)

soak: .venv/dev  ## Inject random faults for twenty minutes, and check every label
	tests/broker/jars.sh
	$(BIN)/pytest -m soak -s tests/faults $(PYTEST_ARGS)

generate: install  ## Rewrite schemas/, docs/metrics.md and the chart's list of topics
	$(BIN)/python -m sbic.service.reference

lint: .venv/dev  ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed  ## Build .venv

kafka: install  ## Run a Kafka broker on localhost:9092
	@$(BIN)/python -m tests.broker $(KAFKA_PORT)

label-studio: .venv/dev  ## Run an empty Label Studio on localhost:8080
	PYTHON=$(PYTHON) tests/labelstudio/studio/install.sh
	@$(BIN)/python -m tests.labelstudio.studio $(LABEL_STUDIO_PORT)

bench: .venv/bench  ## Time the service beside Kafka Streams, Quix Streams and Faust
	benchmarks/speed/peers/install.sh streams
	benchmarks/speed/peers/install.sh quix $(BIN)/python
	$(BIN)/python -m benchmarks.speed $(BENCH_ARGS)

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "sbic needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e .
	@touch $@

.venv/dev: .venv/installed
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	@touch $@

.venv/bench: .venv/dev
	$(BIN)/pip install -q -c constraints.txt -e '.[bench]'
	@touch $@
