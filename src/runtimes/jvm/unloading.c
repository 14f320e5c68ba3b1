#include "runtimes/jvm/unloading.h"

/* The counters that jstat shows, in version 2 of their format. */
#define PERF_DATA_MAGIC 0xc0c0fecaU
#define MOST_ENTRIES 4096

struct perf_data_prologue {
	uint32_t magic;
	uint8_t byte_order, major, minor, accessible;
	uint32_t used, overflow;
	uint64_t modified;
	uint32_t first_entry, entry_count;
};

struct perf_data_entry {
	uint32_t length, name, vector_length;
	uint8_t type, flags, units, variability;
	uint32_t data;
};

/* Later versions free compiled methods only in a collection. */
#define LAST_WITH_SWEEPER 19
/* The sweeper runs without pause once a code heap is this full. */
#define CROWDED_PERCENT 90

static const char *const counter_names[JVM_COUNTER_COUNT] = {
	[JVM_UNLOADED_CLASSES] = "java.cls.unloadedClasses",
	[JVM_RUNS_OF_COLLECTOR_1] = "sun.gc.collector.1.invocations",
	[JVM_RUNS_OF_COLLECTOR_2] = "sun.gc.collector.2.invocations",
};

static void find_counters(struct hotspot *vm, uint64_t start,
			  const struct perf_data_prologue *prologue)
{
	AUTO_FREE struct jvm_page_cache *cache = jvm_page_cache_new(vm->memory);
	struct jvm_unloading *unloading = &vm->unloading;
	uint64_t at = start + prologue->first_entry;
	struct perf_data_entry entry;
	char name[64];

	unloading->entries_seen = prologue->entry_count;
	for (size_t i = 0; i < MIN(prologue->entry_count, MOST_ENTRIES); i++, at += entry.length) {
		if (!jvm_read(&cache->memory, at, &entry, sizeof(entry)))
			return;
		if (!jvm_text(&cache->memory, at + entry.name, name, sizeof(name)))
			continue;
		for (int counter = 0; counter < JVM_COUNTER_COUNT; counter++)
			if (!strcmp(name, counter_names[counter]))
				unloading->counters[counter] = at + entry.data;
	}
}

/* Returns false once they can no longer be read. */
static bool read_counters(struct hotspot *vm, uint64_t values[static JVM_COUNTER_COUNT])
{
	struct jvm_unloading *unloading = &vm->unloading;
	uint64_t start = jvm_word(vm->memory, vm->layout.statics.perf_data);
	struct perf_data_prologue prologue;

	if (start && jvm_read(vm->memory, start, &prologue, sizeof(prologue)) &&
	    prologue.magic == PERF_DATA_MAGIC && prologue.entry_count != unloading->entries_seen)
		find_counters(vm, start, &prologue);
	if (unloading->counters[JVM_UNLOADED_CLASSES]) {
		for (int i = 0; i < JVM_COUNTER_COUNT; i++)
			if (unloading->counters[i] &&
			    !jvm_read(vm->memory, unloading->counters[i], &values[i], JVM_WORD))
				return false;
		return true;
	}
	/* With -XX:-UsePerfData, any collection may have been one that unloads. */
	uint64_t heap = jvm_word(vm->memory, vm->layout.statics.collected_heap);

	return heap && jvm_read(vm->memory, heap + vm->layout.collected_heap.collections,
				&values[JVM_UNLOADED_CLASSES], 4);
}

static bool is_crowded(const struct hotspot *vm)
{
	/* Of several heaps, the last holds no methods. */
	for (size_t i = 0; i < MAX(vm->heap_count, 2) - 1; i++) {
		const struct jvm_code_heap *heap = &vm->heaps[i];
		uint64_t end = jvm_word(vm->memory, heap->address + vm->layout.code_heap.memory +
							    vm->layout.space.committed_end);

		if (end >= heap->start + (heap->end - heap->start) * CROWDED_PERCENT / 100)
			return true;
	}
	return false;
}

void jvm_unloading_poll(struct hotspot *vm)
{
	struct jvm_unloading *unloading = &vm->unloading;
	uint64_t values[JVM_COUNTER_COUNT] = { 0 };

	unloading->polled = vm->clock();
	if (!read_counters(vm, values))
		return;
	uint64_t collections = values[JVM_RUNS_OF_COLLECTOR_1] + values[JVM_RUNS_OF_COLLECTOR_2];
	uint64_t now = vm->clock();

	if (values[JVM_UNLOADED_CLASSES] != unloading->unloaded_classes)
		unloading->classes_freed = now;
	if (unloading->classes_freed == now || collections != unloading->collections)
		unloading->collected = now;
	if (unloading->collected == now ||
	    (vm->layout.version <= LAST_WITH_SWEEPER && is_crowded(vm)))
		unloading->code_freed = now;
	unloading->unloaded_classes = values[JVM_UNLOADED_CLASSES];
	unloading->collections = collections;
}
