# Without the frame pointer's register, which only a stop gives, this one cannot be unwound.
$(BUILD)/tests/programs/sleeper_framed: tests/programs/sleeper.c $(wildcard tests/programs/*.h)
	@mkdir -p $(@D)
	@echo "  CC    $@"
	@$(PROGRAM_COMPILE) -fno-omit-frame-pointer $< -o $@

PROGRAMS += $(BUILD)/tests/programs/sleeper_framed
test-build: $(BUILD)/tests/programs/sleeper_framed
