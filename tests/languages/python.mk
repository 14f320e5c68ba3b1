$(BUILD)/tests/programs/python_host: PROGRAM_FLAGS = -rdynamic -ldl

$(BUILD)/tests/languages: | $(BUILD)/tests/programs/python_host
