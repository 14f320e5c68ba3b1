# What the settings and the trace points add to the build.

# The assembler includes these, which the compiler's list of dependencies does not know.
$(call objects,src/config/catalog/builtin.c): $(wildcard src/config/catalog/data/*.events)

$(BUILD)/tools/settings_manual: $(call objects,tools/settings_manual.c) $(BUILD)/libpitop.a
	@mkdir -p $(@D)
	@echo "  LINK  $@"
	@$(LINK) $^ $(LIBRARIES) -o $@

$(BUILD)/pitop-settings.5: man/pitop-settings.5.in $(BUILD)/tools/settings_manual
	@echo "  MAN   $@"
	@$(BUILD)/tools/settings_manual <$< >$@

.PHONY: lint-settings-manual

# Built with the program, so that `sudo make install` has nothing left to build.
all: $(BUILD)/pitop-settings.5

lint-style: lint-settings-manual
lint-settings-manual: $(BUILD)/pitop-settings.5
	@$(call lint_manual,$<)
