# Programs that are built again in each way that leaves the unwinder with less to go on.

CALLERS := $(BUILD)/tests/programs/callers
STEPPED := $(BUILD)/tests/programs/stepped
CALLERS_VARIANTS := $(addprefix $(CALLERS)-,debug-frame frame-pointers no-header no-tables)
# These flags are for x86-64 alone.
STEPPED_VARIANTS := $(if $(filter x86_64%,$(shell $(CC) -dumpmachine 2>/dev/null)),$(STEPPED)-ibt $(STEPPED)-bare)
WITHOUT_TABLES := -fno-asynchronous-unwind-tables -fno-unwind-tables

$(CALLERS)-debug-frame: PROGRAM_FLAGS = -g $(WITHOUT_TABLES)
$(CALLERS)-frame-pointers: PROGRAM_FLAGS = -fno-omit-frame-pointer
$(CALLERS)-no-header: PROGRAM_FLAGS = -Wl,--no-eh-frame-hdr
$(CALLERS)-no-tables: PROGRAM_FLAGS = $(WITHOUT_TABLES)
$(STEPPED): PROGRAM_FLAGS = -Wl,-z,lazy
$(STEPPED)-ibt: PROGRAM_FLAGS = -fcf-protection -Wl,-z,lazy,-z,ibtplt
$(STEPPED)-bare: PROGRAM_FLAGS = $(WITHOUT_TABLES) -Wl,-z,lazy,--no-ld-generated-unwind-info

$(CALLERS_VARIANTS): tests/programs/callers.c tests/programs/burn.h
$(STEPPED_VARIANTS): tests/programs/stepped.c tests/programs/burn.h
$(CALLERS_VARIANTS) $(STEPPED_VARIANTS):
	@mkdir -p $(@D)
	@echo "  CC    $@"
	@$(PROGRAM_COMPILE) $(filter %.c,$^) $(PROGRAM_FLAGS) -o $@

PROGRAMS += $(CALLERS_VARIANTS)
test-build: $(CALLERS_VARIANTS) $(STEPPED_VARIANTS)
