#include "runtimes/python/threads.h"

#define THREAD_STRUCTURE_WORDS 224 /* of struct pthread; the keys' values lie within them */

/* threading._active maps each thread's id to its Thread. */
static uint64_t find_active(struct python_reader *reader, uint64_t interpreter)
{
	const struct python_offsets *at = &reader->plan->at;
	AUTO_VECTOR python_items items = { 0 };

	python_dict_items(reader, python_word(reader, interpreter + at->interpreter_modules),
			  &items);
	uint64_t module = python_items_find(reader, &items, "threading");

	python_dict_items(reader, module ? python_word(reader, module + at->module_dict) : 0,
			  &items);
	return python_items_find(reader, &items, "_active");
}

/* An id is given to the next thread as soon as one ends, so the tid must agree too. */
static char *name_of(struct python_reader *reader, uint64_t object, uint32_t own_tid)
{
	AUTO_VECTOR python_items attributes = { 0 };

	python_attributes(reader, object, &attributes);
	uint64_t tid = python_items_find(reader, &attributes, "_native_id");
	uint64_t name = python_items_find(reader, &attributes, "_name");

	if (!own_tid || python_small_integer(reader, tid) != own_tid ||
	    !python_is(reader, name, "str"))
		return NULL;
	char *text = python_string(reader, name);

	/* The string was not freed during the read if the thread has it still. */
	python_attributes(reader, object, &attributes);
	vector_for_each(attribute, &attributes)
		if (attribute->value == name)
			return text;
	free(text);
	return NULL;
}

char *python_thread_name(struct python_reader *reader, const struct python_header *thread,
			 uint64_t *active)
{
	AUTO_VECTOR python_items threads = { 0 };

	if (!*active)
		*active = find_active(reader, thread->interpreter);
	python_dict_items(reader, *active, &threads);
	if (!threads.count)
		*active = 0;
	/* An integer below 2^61 is its own hash. */
	vector_for_each(item, &threads)
		if (item->hash == thread->thread_id)
			return name_of(reader, item->value, thread->own_tid);
	return NULL;
}

int32_t python_thread_slot(struct python_reader *reader, const struct python_header *thread)
{
	uint64_t words[THREAD_STRUCTURE_WORDS];

	if (!thread->thread_pointer ||
	    !python_read(reader, thread->thread_id, words, sizeof(words)))
		return 0;
	array_for_each(word, words)
		if (*word == thread->thread)
			return (int32_t)(thread->thread_id + (word - words) * sizeof(*word) -
					 thread->thread_pointer);
	return 0;
}
