# Programs for the tests of names.

INLINING_SOURCES := tests/programs/inlining.c tests/programs/inlining/other.c
INLINING_VARIANTS := $(addprefix $(BUILD)/tests/programs/inlining,_without_id _debug_frame _ibt \
	_timed)

$(BUILD)/tests/programs/inlining $(INLINING_VARIANTS): $(INLINING_SOURCES) \
		tests/programs/inlining/spin.h $(wildcard tests/programs/*.h)
	@mkdir -p $(@D)
	@echo "  CC    $@"
	@$(PROGRAM_COMPILE) -g $(INLINING_SOURCES) -Wl,--build-id $(PROGRAM_FLAGS) -o $@

$(BUILD)/tests/programs/inlining_timed: PROGRAM_FLAGS = -DTIMED
$(BUILD)/tests/programs/inlining_without_id: PROGRAM_FLAGS = -DTIMED -Wl,--build-id=none
$(BUILD)/tests/programs/inlining_debug_frame: PROGRAM_FLAGS = -fno-asynchronous-unwind-tables \
	-fno-unwind-tables
$(BUILD)/tests/programs/inlining_ibt: PROGRAM_FLAGS = \
	$(if $(filter x86_64%,$(shell $(CC) -dumpmachine)),-fcf-protection -z ibtplt)

$(BUILD)/tests/programs/libversioned.so: PROGRAM_COMPILE += \
	-Wl,--version-script,tests/programs/libversioned.map

test-build: $(INLINING_VARIANTS) $(BUILD)/tests/programs/libversioned.so
