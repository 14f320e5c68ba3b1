# The kernel module, and the QEMU guests in which it is tried and tested.

KERNELS := 6.1 6.12
GUEST_KERNEL := $(or $(KERNEL),6.12)
RUNNING_HEADERS := $(wildcard /lib/modules/$(shell uname -r)/build)
MODULE_FILES := $(shell find kmod -type f 2>/dev/null)
guest_module = build/kmod/$(1)/pitop.ko

.PHONY: module install-module uninstall-module lint-module $(KERNELS:%=lint-module-%) vm vm-build

module: ## build build/kmod/pitop.ko for this kernel, or for KDIR=HEADERS
	@scripts/dependencies.sh install $(if $(KDIR)$(if $(KERNEL),,$(RUNNING_HEADERS)),kbuild,module)
	@$(if $(KDIR)$(KERNEL)$(RUNNING_HEADERS),,echo "The running kernel's headers are not" \
		"installed and KDIR is not set, so this builds for Debian's $(GUEST_KERNEL).")
	@scripts/vm/build-module.sh \
		'$(or $(KDIR),$(KERNEL),$(RUNNING_HEADERS),$(GUEST_KERNEL))' build/kmod/chosen
	@cp build/kmod/chosen/pitop.ko build/kmod/pitop.ko
	@echo "  KMOD  build/kmod/pitop.ko"

install-module: ## install the module for this kernel and later ones, through DKMS
	@scripts/install-module.sh install $(VERSION)

uninstall-module: ## undo that
	@scripts/install-module.sh uninstall $(VERSION)

lint-module: $(KERNELS:%=lint-module-%)
	@clang-format --dry-run --Werror $(filter %.c %.h,$(MODULE_FILES))

# sparse's warnings, and modpost's, do not fail a build, so any output at all is a finding.
$(KERNELS:%=lint-module-%): lint-module-%: fetch-headers-%
	@echo "  CHECK kmod on Linux $*"
	@mkdir -p build/lint
	@scripts/vm/build-module.sh $* build/lint/kmod-$* W=1 C=2 KCFLAGS=-Werror \
		>build/lint/kmod-$*.log 2>&1 || echo "The build failed." >>build/lint/kmod-$*.log
	@! grep -v '^Skipping BTF generation' build/lint/kmod-$*.log

$(call guest_module,%): $(MODULE_FILES) $(CAPTURE_SOURCES) tests/toy/capture.h
	@scripts/vm/build-module.sh $* $(@D) WITH_TEST_MODULE=m
	@echo "  KMOD  $@"
	@touch $@

fetch-%:
	@scripts/vm/fetch.sh $*

vm-build: fetch-kernel-$(GUEST_KERNEL) $(call guest_module,$(GUEST_KERNEL)) $(BUILD)/pitop \
	$(BUILD)/examples/shop

# CMD reaches the guest's shell as it was typed, dollar signs and all.
unexport CMD
vm: export GUEST_COMMAND := $(value CMD)
vm: ## try the module in a QEMU guest: pitop on the example, or CMD='...'
	@BUILD='$(BUILD)' scripts/vm/try.sh "$$GUEST_COMMAND"
