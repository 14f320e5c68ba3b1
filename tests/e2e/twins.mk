# The programs of tests/programs/twins/. The twins are static, to run in an empty root, and not
# position-independent, to have the same addresses. The tests of linkers link alpha.o themselves.

TWINS := $(BUILD)/tests/programs/twins
TWIN_SOURCES := tests/programs/twins/twin.c tests/programs/twins/steps.h $(wildcard tests/programs/*.h)

$(TWINS)/alpha.o $(TWINS)/omega.o: $(TWINS)/%.o: $(TWIN_SOURCES)
	@mkdir -p $(@D)
	@echo "  CC    $@"
	@$(PROGRAM_COMPILE) -DWORK=$*_work -fPIC -fno-semantic-interposition -c $< -o $@

$(TWINS)/alpha $(TWINS)/omega: %: %.o
	@$(PROGRAM_COMPILE) -static -no-pie -Wl,--build-id $< -o $@

$(TWINS)/libalpha.so $(TWINS)/libomega.so: $(TWINS)/lib%.so: $(TWINS)/%.o
	@$(PROGRAM_COMPILE) -shared -Wl,--build-id $< -o $@

$(TWINS)/loader: tests/programs/twins/loader.c $(TWIN_SOURCES)
	@mkdir -p $(@D)
	@echo "  CC    $<"
	@$(PROGRAM_COMPILE) $< -ldl -o $@

test-build: $(addprefix $(TWINS)/,alpha.o alpha omega libalpha.so libomega.so loader)
$(BUILD)/tests/unit: $(TWINS)/libalpha.so
