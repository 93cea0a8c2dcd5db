# The MNAM paper: `make paper`, or one result, as in `make paper-table1 DATASETS=california`. See docs/paper.md.
PAPER_TARGETS := $(addprefix paper-,table1 table2 table3 table4 table5 table6 knots \
	figure1 figure3 figure4 figure5 figure6 appendix)
PAPER_OPTIONS = $(strip $(if $(DATA),--data '$(DATA)') $(if $(filter-out 0,$(QUICK)),--quick) \
	$(if $(DATASETS),--datasets $(DATASETS)) $(if $(SETTINGS),--settings $(SETTINGS)) \
	$(if $(MODELS),--models $(MODELS)) $(if $(SET),--set $(SET)) $(if $(TRIALS),--trials $(TRIALS)) \
	$(if $(RUNS),--runs '$(RUNS)') $(if $(RESULTS),--results '$(RESULTS)'))

.PHONY: paper $(PAPER_TARGETS)

paper: install
	$(BIN)/python -m experiments.paper all $(PAPER_OPTIONS)

$(PAPER_TARGETS): paper-%: install
	$(BIN)/python -m experiments.paper $* $(PAPER_OPTIONS)

# mnam beside its peers: `make benchmark DATA=FOLDER`. See docs/benchmarks.md.
BENCHMARK_PARTS := $(addprefix benchmark-,accuracy families claims uci scale interfaces)
BENCHMARK_OPTIONS = $(strip $(if $(DATA),--data '$(DATA)') $(if $(TABLES),--tables $(TABLES)) \
	$(if $(filter-out 0,$(AFRESH)),--afresh) $(if $(LIMIT),--limit $(LIMIT)) \
	$(if $(filter-out 0,$(QUICK)),--quick) $(if $(RESULTS),--results '$(RESULTS)'))

.PHONY: benchmark $(BENCHMARK_PARTS)

benchmark: benchmark-accuracy

$(BENCHMARK_PARTS): benchmark-%: .venv/peers
	$(BIN)/python -m experiments.benchmark $* $(BENCHMARK_OPTIONS)

# NGBoost needs lifelines only to import, and lifelines would pull pandas back to version 2.
.venv/peers: .venv/installed
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[peers]'
	$(BIN)/python -m pip install --quiet --no-deps 'ngboost>=0.7' 'lifelines>=0.30'
	touch $@
