# The tests that run in a guest. Each folder here but support/ becomes $(BUILD)/tests/vm-FOLDER.

GUEST_SUITES := $(filter-out support,$(patsubst tests/vm/%/,%,$(sort $(dir \
	$(wildcard tests/vm/*/*.c)))))
GUEST_RUNNERS := $(GUEST_SUITES:%=$(BUILD)/tests/vm-%)

$(foreach suite,$(GUEST_SUITES),$(eval \
	$(BUILD)/tests/vm-$(suite): $(call objects,$(call sources_under,tests/vm/$(suite)))))
$(GUEST_RUNNERS): $(call objects,$(call sources_under,tests/vm/support)) $(SUPPORT_OBJECTS) \
		$(BUILD)/libpitop.a
	@mkdir -p $(@D)
	@echo "  LINK  $@"
	@$(LINK) $(filter %.o,$^) $(BUILD)/libpitop.a $(LIBRARIES) -lcriterion -o $@
