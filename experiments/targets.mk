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
