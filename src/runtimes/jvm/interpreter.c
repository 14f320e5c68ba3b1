#include "runtimes/jvm/interpreter.h"

#include "base/text.h"

#define LARGEST_INTERPRETER (4 << 20)
#define MOST_CODELETS 1024

/* The interpreter is made of codelets. Those for deoptimisation come last. */
#define METHOD_ENTRY "method entry point"
#define LAST_CODELET "deoptimization entry points"

void jvm_interpreter_find(struct jvm_interpreter *interpreter)
{
	const struct jvm_layout *layout = &interpreter->vm->layout;

	if (interpreter->end || interpreter->vm->now < interpreter->looked)
		return;
	interpreter->looked = interpreter->vm->clock();
	AUTO_FREE struct jvm_page_cache *cache = jvm_page_cache_new(interpreter->vm->memory);
	struct jvm_memory *memory = &cache->memory;
	uint64_t queue = jvm_word(memory, layout->statics.interpreter);
	uint64_t start = jvm_word(memory, queue + layout->stub_queue.buffer), at = start;
	uint64_t size = jvm_number(memory, queue + layout->stub_queue.end, 4);
	bool is_complete = false;
	char description[96];

	interpreter->entries.count = 0;
	for (int i = 0; i < MOST_CODELETS && at - start < MIN(size, LARGEST_INTERPRETER); i++) {
		uint64_t end = at + jvm_number(memory, at + layout->codelet.size, 4);

		if (!jvm_text(memory, jvm_word(memory, at + layout->codelet.description),
			      description, sizeof(description)))
			description[0] = '\0';
		is_complete |= !strcmp(description, LAST_CODELET);
		if (text_starts_with(description, METHOD_ENTRY))
			vector_push(&interpreter->entries,
				    (struct jvm_entry){
					    at, end,
					    jvm_find_frame_setup(interpreter->code, at, end) });
		at = end;
	}
	if (is_complete && size <= LARGEST_INTERPRETER) {
		interpreter->start = start;
		interpreter->end = start + size;
	}
}

const struct jvm_entry *jvm_interpreter_entry(const struct jvm_interpreter *interpreter,
					      uint64_t address)
{
	size_t at = vector_partition_point(&interpreter->entries, it->end <= address);

	return at < interpreter->entries.count && interpreter->entries.items[at].start <= address ?
		       &interpreter->entries.items[at] :
		       NULL;
}

struct jvm_exit jvm_interpreter_exit(struct jvm_interpreter *interpreter, uint64_t address)
{
	uint32_t index =
		map64_intern(&interpreter->exit_of_address, address, interpreter->exits.count);

	if (index == interpreter->exits.count)
		vector_push(&interpreter->exits,
			    jvm_follow_interpreter(interpreter->code, address));
	return interpreter->exits.items[index];
}

void jvm_interpreter_free(struct jvm_interpreter *interpreter)
{
	vector_free(&interpreter->entries);
	vector_free(&interpreter->exits);
	map64_free(&interpreter->exit_of_address);
}
