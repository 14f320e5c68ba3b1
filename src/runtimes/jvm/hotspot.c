#include "runtimes/jvm/hotspot.h"

#include "runtimes/jvm/unloading.h"

#define FIRST_WITH_NONZERO_BYTES 20
#define ONLY_GENERATIONAL_ZGC 24
#define LARGEST_SEGMENT_SHIFT 12
#define LARGEST_CODE_HEAP (1ULL << 31)
#define USUAL_SYMBOL 128

static const char *const flag_names[JVM_FLAG_COUNT] = {
	[JVM_COMPRESSED_OOPS] = "UseCompressedOops",
	[JVM_COMPRESSED_KLASSES] = "UseCompressedClassPointers",
	[JVM_COMPACT_HEADERS] = "UseCompactObjectHeaders",
	[JVM_ZGC] = "UseZGC",
	[JVM_GENERATIONAL_ZGC] = "ZGenerational",
	[JVM_DEBUG_NON_SAFEPOINTS] = "DebugNonSafepoints",
};

static bool read_code_heap(const struct hotspot *vm, uint64_t address, struct jvm_code_heap *heap)
{
	const struct jvm_layout *layout = &vm->layout;
	uint64_t space = address + layout->code_heap.memory;

	*heap = (struct jvm_code_heap){
		address,
		jvm_word(vm->memory, space + layout->space.start),
		jvm_word(vm->memory, space + layout->space.end),
		jvm_word(vm->memory, address + layout->code_heap.segment_map + layout->space.start),
		jvm_number(vm->memory, address + layout->code_heap.segment_shift, 4),
	};
	return heap->start < heap->end && heap->end - heap->start <= LARGEST_CODE_HEAP &&
	       heap->segment_shift <= LARGEST_SEGMENT_SHIFT;
}

bool hotspot_open(struct hotspot *vm, const uint64_t exports[JVM_EXPORT_COUNT])
{
	const struct jvm_layout *layout = &vm->layout;

	vm->has_layout = vm->has_layout || jvm_layout_read(&vm->layout, vm->memory, exports);
	if (!vm->has_layout)
		return false;
	/* The call stub is made once the options are settled and the code cache is set up. */
	vm->call_stub_return = jvm_word(vm->memory, layout->statics.call_stub_return);
	uint64_t list = jvm_word(vm->memory, layout->statics.code_heaps);
	uint64_t items = jvm_word(vm->memory, list + layout->list.items);
	size_t count = jvm_number(vm->memory, list + layout->list.length, 4);

	if (!vm->call_stub_return || !count || count > JVM_MOST_CODE_HEAPS)
		return false;
	for (size_t i = 0; i < count; i++)
		if (!read_code_heap(vm, jvm_word(vm->memory, items + i * JVM_WORD), &vm->heaps[i]))
			return false;
	vm->heap_count = count;
	jvm_flags_read(layout, vm->memory, flag_names, vm->flags, JVM_FLAG_COUNT);
	vm->flags[JVM_GENERATIONAL_ZGC] =
		vm->flags[JVM_ZGC] &&
		(vm->flags[JVM_GENERATIONAL_ZGC] || layout->version >= ONLY_GENERATIONAL_ZGC);
	jvm_unloading_poll(vm);
	return true;
}

bool hotspot_has_ended(const struct hotspot *vm)
{
	return !jvm_word(vm->memory, vm->layout.statics.call_stub_return);
}

const struct jvm_code_heap *hotspot_code_heap(const struct hotspot *vm, uint64_t address)
{
	for (size_t i = 0; i < vm->heap_count; i++)
		if (address >= vm->heaps[i].start && address < vm->heaps[i].end)
			return &vm->heaps[i];
	return NULL;
}

struct jvm_stream hotspot_stream(const struct hotspot *vm, uint64_t address)
{
	return (struct jvm_stream){ vm->memory, address,
				    vm->layout.version >= FIRST_WITH_NONZERO_BYTES };
}

bool hotspot_symbol(const struct hotspot *vm, uint64_t address,
		    char text[static JVM_LONGEST_SYMBOL])
{
	uint64_t body = vm->layout.symbol.body;
	struct jvm_record symbol;

	jvm_record_read(&symbol, vm->memory, address, USUAL_SYMBOL);
	size_t length = jvm_member(&symbol, vm->layout.symbol.length, 2);

	if (!length || length >= JVM_LONGEST_SYMBOL || body > symbol.size)
		return false;
	if (length <= symbol.size - body)
		memcpy(text, symbol.bytes + body, length);
	else if (!jvm_read(vm->memory, address + body, text, length))
		return false;
	text[length] = '\0';
	for (size_t i = 0; i < length; i++)
		if ((uint8_t)text[i] < ' ')
			return false;
	return true;
}

bool hotspot_pool_symbol(const struct hotspot *vm, uint64_t pool, uint32_t index,
			 char text[static JVM_LONGEST_SYMBOL])
{
	uint64_t entry = pool + vm->layout.pool.bytes + (uint64_t)index * JVM_WORD;

	return index && hotspot_symbol(vm, jvm_word(vm->memory, entry), text);
}
