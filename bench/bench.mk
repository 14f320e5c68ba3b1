ROUNDS ?= 3
PART ?= costs stacks

$(BUILD)/bench/measure: $(call objects,bench/measure.c)
	@mkdir -p $(@D)
	@echo "  LINK  $@"
	@$(LINK) $^ -o $@

BENCH_costs = bench/compare.sh $(BUILD)/pitop $(BUILD)/bench/measure $(ROUNDS)
BENCH_stacks = bench/stacks.sh $(BUILD)/pitop

.PHONY: bench
bench: ## measure pitop beside perf on real programs (PART=costs|stacks, ROUNDS=3)
	@$(foreach part,$(PART),$(if $(BENCH_$(part)),,$(error PART is costs or stacks, not $(part))))
	@scripts/dependencies.sh install build real bench
	@$(MAKE) $(PARALLEL) $(BUILD)/pitop $(BUILD)/bench/measure
	@$(foreach part,$(PART),$(BENCH_$(part)) &&) true
