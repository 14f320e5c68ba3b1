$(BUILD)/tests/programs/python_host: PROGRAM_FLAGS = -rdynamic -ldl
$(BUILD)/tests/programs/odd_python: PROGRAM_FLAGS = -rdynamic

$(BUILD)/tests/languages: | $(BUILD)/tests/programs/python_host

.PHONY: test-python-layouts
test-python-layouts: ## check the table of Python's offsets against each version's headers
	@scripts/fetch-runtimes.sh $(RUNTIMES) $$(scripts/fetch-runtimes.sh --list | grep ^python-)
	scripts/python-layouts.sh $(RUNTIMES) | diff -u src/runtimes/python/layouts.def -
