# Cross-builds pitop and its tests for the arm64 guest, with clang and lld.

ARM64_BUILD := build/arm64
ARM64_ROOT := $(abspath $(or $(VM_CACHE),build/vm/cache))/sysroot-arm64
ARM64_LIBRARIES := $(ARM64_ROOT)/lib/aarch64-linux-gnu:$(ARM64_ROOT)/usr/lib/aarch64-linux-gnu

# The guest has the host's files, so the programs name the sysroot's loader and libraries.
# Return addresses are signed, as newer distributions have them.
ARM64_CC := clang --target=aarch64-linux-gnu --sysroot=$(ARM64_ROOT) -mbranch-protection=standard \
	-Qunused-arguments -fuse-ld=lld -Wl,--disable-new-dtags,-rpath,$(ARM64_LIBRARIES) \
	-Wl,--dynamic-linker,$(ARM64_ROOT)/lib/ld-linux-aarch64.so.1
ARM64_PKG_CONFIG := env PKG_CONFIG_SYSROOT_DIR=$(ARM64_ROOT) \
	PKG_CONFIG_LIBDIR=$(ARM64_ROOT)/usr/lib/aarch64-linux-gnu/pkgconfig:$(ARM64_ROOT)/usr/share/pkgconfig \
	pkg-config

.PHONY: arm64-test-build
arm64-test-build: fetch-sysroot-arm64 fetch-python-arm64
	@$(MAKE) -s BUILD=$(ARM64_BUILD) SANITIZE= CFLAGS='-O1 -Wno-string-concatenation' \
		CC='$(ARM64_CC)' \
		PKG_CONFIG='$(ARM64_PKG_CONFIG)' $(addprefix $(ARM64_BUILD)/,pitop tests/e2e \
		tests/vm-arm64 $(PROGRAMS:$(BUILD)/%=%))

# clang-tidy looks a second time at the files that have code for arm64 alone.
ARM64_SOURCES := $(shell grep -l __aarch64__ $(filter %.c,$(C_FILES)))
lint-tidy: $(ARM64_SOURCES:%.c=build/lint/%.arm64-ok)

build/lint/%.arm64-ok: %.c build/lint/%.ok | fetch-sysroot-arm64
	@echo "  TIDY  $< (arm64)"
	@clang-tidy --quiet $< -- --target=aarch64-linux-gnu --sysroot=$(ARM64_ROOT) \
		$(LANGUAGE) $(WARNINGS) $(ANALYZER) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@mv $@.log $@
