# What the samplers add to the build.

# For the formats of tracepoints.
PACKAGES += libtraceevent

$(BUILD)/generated/call_names.c: scripts/system-call-names.sh | libraries-present
	@mkdir -p $(@D)
	@echo "  GEN   $@"
	@$< $(CC) $(CPPFLAGS) >$@

$(BUILD)/libpitop.a: $(call objects,$(BUILD)/generated/call_names.c)

# The BPF programs, which the assembler copies into pitop. They are built for the kernel of the
# processor that $(CC) builds for, and need of the system's headers only the integer types.
BPF_CC ?= clang
BPF_FLAGS = -target bpf -O2 -g -Isrc -D__$(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))__ \
	-idirafter /usr/include/$(shell $(BPF_CC) -print-multiarch 2>/dev/null) $(CPPFLAGS)

BPF_SOURCES := $(shell find src -name '*.bpf.c')
vpath %.bpf.c $(dir $(BPF_SOURCES))

$(BUILD)/bpf/%.bpf.o: %.bpf.c | libraries-present
	@mkdir -p $(@D)
	@echo "  BPF   $<"
	@$(BPF_CC) $(BPF_FLAGS) -Wall -Wextra -Wno-missing-field-initializers $(if $(WERROR),-Werror) \
		-fdebug-prefix-map=$(CURDIR)=. -MMD -MP -c $< -o $@

$(call objects,src/sampling/sources/bpf/programs.c): $(BUILD)/bpf/capture.bpf.o
$(call objects,src/symbols/names/kernel_query.c): $(BUILD)/bpf/kernel_query.bpf.o
-include $(wildcard $(BUILD)/bpf/*.d)
