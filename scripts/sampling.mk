# What the samplers add to the build.

$(BUILD)/generated/call_names.c: scripts/system-call-names.sh | libraries-present
	@mkdir -p $(@D)
	@echo "  GEN   $@"
	@$< $(CC) $(CPPFLAGS) >$@

$(BUILD)/libpitop.a: $(call objects,$(BUILD)/generated/call_names.c)
