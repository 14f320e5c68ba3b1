# pitop under ThreadSanitizer, driven by those of the usual tests that keep its threads busy.
# A race is found by its report, since many tests do not look at pitop's exit status.

THREADS_BUILD := build/threads
THREADS_TESTS := @(rotation/@(leaves|carries)*|waits/@(are|the_load)*|ptrace/@(takes|attaches)*|inlines/are_frames*|debuginfod/@(names|never)*|dialogs/@(set_two|a_timed)*|screens/show_a_command*|remote/is_live*)

.PHONY: test-threads
test-threads: ## look for data races with ThreadSanitizer
	@scripts/dependencies.sh install build test
	@$(MAKE) $(PARALLEL) test-build
	@$(MAKE) $(PARALLEL) BUILD=$(THREADS_BUILD) CFLAGS='-O1 -g1' SANITIZERS=-fsanitize=thread \
		$(THREADS_BUILD)/pitop
	@rm -rf $(THREADS_BUILD)/tests $(THREADS_BUILD)/race.*
	@mkdir $(THREADS_BUILD)/tests
	@cp $(BUILD)/tests/e2e $(THREADS_BUILD)/tests/
	@ln -s $(abspath $(BUILD))/tests/programs $(THREADS_BUILD)/tests/
	@TSAN_OPTIONS='log_path=$(abspath $(THREADS_BUILD))/race exitcode=0' \
		$$(setarch -R true 2>/dev/null && echo setarch -R) \
		$(THREADS_BUILD)/tests/e2e --jobs 2 --filter '$(or $(ONLY),$(THREADS_TESTS))'; \
		status=$$?; ! cat $(THREADS_BUILD)/race.* 2>/dev/null && exit $$status
