# A pitop that differs from the real one only in the version of the module that it wants.

NEXT_ABI_OBJECT := $(BUILD)/obj/tests/vm/profile/next_abi.o

$(NEXT_ABI_OBJECT): src/sampling/sources/module/device.c Makefile | libraries-present
	@mkdir -p $(@D)
	@echo "  CC    $< (next ABI)"
	@$(COMPILE) -include tests/vm/profile/next_abi.h -c $< -o $@

$(BUILD)/tests/pitop-next-abi: $(NEXT_ABI_OBJECT) $(CLI_OBJECTS) $(BUILD)/libpitop.a
	@echo "  LINK  $@"
	@$(LINK) $^ $(LIBRARIES) -o $@

$(BUILD)/tests/vm-profile: | $(BUILD)/tests/pitop-next-abi
