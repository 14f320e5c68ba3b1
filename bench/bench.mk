ROUNDS ?= 3

$(BUILD)/bench/measure: $(call objects,bench/measure.c)
	@mkdir -p $(@D)
	@echo "  LINK  $@"
	@$(LINK) $^ -o $@

.PHONY: bench
bench: ## measure pitop beside perf on real programs (ROUNDS=3)
	@scripts/dependencies.sh install build real bench
	@$(MAKE) $(PARALLEL) $(BUILD)/pitop $(BUILD)/bench/measure
	@bench/compare.sh $(BUILD)/pitop $(BUILD)/bench/measure $(ROUNDS)
