#include "support/made_jvm.h"

#include "base/text.h"

#define CODE_HEAP (MADE_JVM_START + 0x8000)
#define CODE_HEAP_SIZE 0x8000
#define SEGMENT_SHIFT 7
#define INTERPRETER (CODE_HEAP + 0x1000)
#define CALL_STUB_RETURN (CODE_HEAP + 0x2000)
#define NATIVE_CODE 0x5000
#define ROW_BYTES 32
#define FRAME_WORDS 6

uint64_t made_jvm_time;

static uint64_t made_clock(void)
{
	return made_jvm_time;
}

static size_t read_made(struct jvm_memory *memory, uint64_t address, void *bytes, size_t size)
{
	const struct made_jvm *jvm = container_of(memory, struct made_jvm, memory);
	uint64_t offset = address - MADE_JVM_START;

	if (offset >= MADE_JVM_SIZE || jvm->has_ended)
		return 0;
	size = MIN(size, MADE_JVM_SIZE - offset);
	memcpy(bytes, jvm->bytes + offset, size);
	return size;
}

static void put_bytes(struct made_jvm *jvm, uint64_t address, const void *bytes, size_t size)
{
	if (address - MADE_JVM_START <= MADE_JVM_SIZE - size)
		memcpy(jvm->bytes + (address - MADE_JVM_START), bytes, size);
}

void made_jvm_put(struct made_jvm *jvm, uint64_t address, uint64_t value, size_t size)
{
	put_bytes(jvm, address, &value, size);
}

static void put(struct made_jvm *jvm, uint64_t address, uint64_t value)
{
	made_jvm_put(jvm, address, value, JVM_WORD);
}

static uint64_t room(struct made_jvm *jvm, size_t size)
{
	uint64_t address = MADE_JVM_START + jvm->used;

	jvm->used += roundup(size, JVM_WORD);
	return address;
}

static uint64_t word(struct made_jvm *jvm, uint64_t value)
{
	uint64_t address = room(jvm, JVM_WORD);

	put(jvm, address, value);
	return address;
}

static uint64_t string(struct made_jvm *jvm, const char *text)
{
	uint64_t address = room(jvm, strlen(text) + 1);

	put_bytes(jvm, address, text, strlen(text));
	return address;
}

static uint64_t symbol(struct made_jvm *jvm, const char *text)
{
	uint64_t address = room(jvm, jvm->layout.symbol.body + strlen(text));

	made_jvm_put(jvm, address + jvm->layout.symbol.length, strlen(text), 2);
	put_bytes(jvm, address + jvm->layout.symbol.body, text, strlen(text));
	return address;
}

/* UNSIGNED5 has a number below 191 in one byte. */
static uint8_t small_number(const struct made_jvm *jvm, uint8_t value)
{
	return value + (jvm->layout.version >= 20);
}

/* No offset is 0, which stands for a row that the tables lack. */
static struct jvm_layout layout_of(uint32_t version)
{
	struct jvm_layout layout = {
		version,
		.list = { 8, 16 },
		.code_heap = { 8, 40, 72 },
		.space = { 8, 16, 24 },
		.block = { 16, 8 },
		.blob = { 8, 16, 24, 32 },
		.nmethod = { 192, 64, 72, 80, 88 },
		.pc_desc = { 16, 4, 8 },
		.stub_queue = { 8, 16 },
		.codelet = { 24, 8, 16 },
		.method = { 8 },
		.const_method = { 48, 8, 16, 24, 32, 40 },
		.pool = { 32, 8, 16, 24 },
		.klass = { 64, 8, 16, 24, 32, 40 },
		.loader = { 24, 8, 16 },
		.symbol = { 4, 6 },
		.collected_heap = { 8 },
		.thread = { 8, 16, 24, 8, 8, 16 },
	};

	*(version < 21 ? &layout.klass.fields : &layout.klass.field_stream) = 48;
	if (version < 25) {
		layout.blob.code_begin = 40;
		layout.nmethod.scopes_begin = 96;
		layout.nmethod.metadata = 104;
		layout.nmethod.pcs_end = 112;
		layout.nmethod.deopt_begin = 120;
		layout.nmethod.deopt_mh_begin = 128;
	} else {
		layout.blob.code_offset = 40;
		layout.blob.mutable_data = 48;
		layout.blob.relocation_size = 56;
		layout.nmethod.immutable_data = 96;
		layout.nmethod.scopes = 104;
		layout.nmethod.deopt = 112;
	}
	return layout;
}

static void write_tables(struct made_jvm *jvm)
{
	uint64_t structs = room(jvm, (jvm_layout_row_count + 1) * ROW_BYTES);
	uint64_t types = room(jvm, 16UL * ROW_BYTES);
	const uint64_t exported[JVM_EXPORT_COUNT] = {
		structs, ROW_BYTES, 0, 8, 16, 24, 24, types, ROW_BYTES, 0, 24,
	};

	for (int i = 0; i < JVM_EXPORT_COUNT; i++)
		jvm->exports[i] = word(jvm, exported[i]);
	for (size_t i = 0; i < jvm_layout_row_count; i++) {
		const struct jvm_layout_row *row = &jvm_layout_rows[i];
		uint64_t value = *(uint64_t *)((char *)&jvm->layout + row->place);
		uint64_t *next = row->field ? &structs : &types;

		if (!value)
			continue;
		put(jvm, *next, string(jvm, row->type));
		put(jvm, *next + 8, row->field ? string(jvm, row->field) : 0);
		put(jvm, *next + 16, value >= MADE_JVM_START);
		put(jvm, *next + 24, value);
		*next += ROW_BYTES;
	}
}

/* Its pool has the texts from index 1, and the first `fields` of them name fields at 16, 24... */
static uint64_t add_class(struct made_jvm *jvm, const char *name, const char *const *texts,
			  uint8_t count, uint8_t fields)
{
	const struct jvm_layout *layout = &jvm->layout;
	uint64_t klass = room(jvm, layout->klass.bytes), array = room(jvm, 8 + fields * 12UL);
	uint64_t pool = room(jvm, layout->pool.bytes + (count + 1UL) * JVM_WORD);

	put(jvm, klass + layout->klass.name, symbol(jvm, name));
	put(jvm, klass + layout->klass.constants, pool);
	put(jvm, klass + layout->klass.loader, jvm->loader);
	put(jvm, klass + (layout->klass.fields ?: layout->klass.field_stream), array);
	put(jvm, pool + layout->pool.holder, klass);
	put(jvm, pool + layout->pool.length, count + 1UL);
	for (size_t i = 0; i < count; i++)
		put(jvm, pool + layout->pool.bytes + (i + 1) * JVM_WORD, symbol(jvm, texts[i]));
	made_jvm_put(jvm, array, fields * 6UL, 4);
	if (layout->klass.field_stream)
		put_bytes(jvm, array + 4, (uint8_t[]){ small_number(jvm, fields), 1 }, 2);
	for (uint8_t i = 0; i < fields; i++) {
		uint8_t offset = 16 + 8 * i;

		if (layout->klass.fields)
			put_bytes(jvm, array + 4 + i * 12UL,
				  (uint16_t[]){ 0, i + 1, 0, 0, offset << 2 | 1, 0 }, 12);
		else
			put_bytes(jvm, array + 6 + i * 5UL,
				  (uint8_t[]){ i + 2, 1, offset + 1, 1, 1 }, 5);
	}
	return klass;
}

static uint64_t add_object(struct made_jvm *jvm, uint64_t klass, uint64_t first_field)
{
	uint64_t object = room(jvm, 40);

	put(jvm, object + 8, klass);
	put(jvm, object + 16, first_field);
	return object;
}

static void add_thread(struct made_jvm *jvm)
{
	const struct jvm_layout *layout = &jvm->layout;
	uint64_t bytes = add_object(jvm, add_class(jvm, "[B", NULL, 0, 0), strlen("worker"));
	uint64_t name = add_object(
		jvm, add_class(jvm, "java/lang/String", (const char *[]){ "value", "coder" }, 2, 2),
		bytes);
	uint64_t object = add_object(
		jvm, add_class(jvm, "java/lang/Thread", (const char *[]){ "name" }, 1, 1), name);
	uint64_t os_thread = room(jvm, 16), list = room(jvm, 24);

	put_bytes(jvm, bytes + (layout->version < 23 ? 24 : 20), "worker", strlen("worker"));
	jvm->thread = room(jvm, 32);
	put(jvm, os_thread + layout->thread.id, 7);
	put(jvm, jvm->thread + layout->thread.os_thread, os_thread);
	put(jvm, jvm->thread + layout->thread.object, word(jvm, object));
	put(jvm, list + layout->thread.list_length, 1);
	put(jvm, list + layout->thread.list_items, word(jvm, jvm->thread));
	jvm->layout.statics.threads = word(jvm, list);
}

/* It has 8 bytecodes: 4 of its first line, and 4 of the next. */
static uint64_t add_method(struct made_jvm *jvm, uint64_t pool, uint16_t name, uint8_t line)
{
	const struct jvm_layout *layout = &jvm->layout;
	uint64_t method = room(jvm, 16), fixed = room(jvm, layout->const_method.bytes + 16);
	const uint8_t lines[] = { 0xff, small_number(jvm, 0), small_number(jvm, 2 * line),
				  4 << 3 | 1 };

	put(jvm, method + layout->method.const_method, fixed);
	put(jvm, fixed + layout->const_method.constants, pool);
	put(jvm, fixed + layout->const_method.flags, 1);
	put(jvm, fixed + layout->const_method.code_size, 8);
	put(jvm, fixed + layout->const_method.name, name);
	put(jvm, fixed + layout->const_method.signature, name + 1);
	put_bytes(jvm, fixed + layout->const_method.bytes + 8, lines, sizeof(lines));
	return method;
}

static void add_compiled(struct made_jvm *jvm, uint64_t run, uint64_t total)
{
	static const char code[] = "\x89\x84\x24\x00\xc0\xfe\xff\x55\x48\x83\xec\x20\x50\x58"
				   "\xe8\0\x10\0\0\x48\x83\xc4\x20\x5d\xc3\xf4";
	const struct jvm_layout *layout = &jvm->layout;
	uint64_t blob = jvm->blob = CODE_HEAP + layout->block.bytes;
	uint64_t metadata = blob + 256, pcs = blob + 272;
	/* Each scope has its caller, its method and its bytecode. */
	const uint8_t scopes[] = { 0, 0, 1, 5, 1, 2, 5 };

	jvm->code = blob + layout->nmethod.bytes;
	jvm->scopes = pcs + layout->pc_desc.bytes;
	put(jvm, CODE_HEAP + layout->block.used, 1);
	put(jvm, blob + layout->blob.name, string(jvm, "nmethod"));
	put(jvm, blob + layout->blob.size, 320);
	put(jvm, blob + layout->blob.frame_words, FRAME_WORDS);
	put(jvm, blob + layout->blob.frame_complete, MADE_JVM_PUSH_RAX);
	put(jvm, blob + layout->nmethod.method, run);
	put(jvm, blob + layout->nmethod.compile_id, 1);
	put(jvm, blob + layout->nmethod.original_pc, JVM_WORD);
	put(jvm, blob + layout->nmethod.pcs, pcs - blob);
	put_bytes(jvm, jvm->code, code, sizeof(code));
	put(jvm, metadata, run);
	put(jvm, metadata + JVM_WORD, total);
	made_jvm_put(jvm, pcs + layout->pc_desc.pc, MADE_JVM_ADD_RSP, 4);
	made_jvm_put(jvm, pcs + layout->pc_desc.scope, 4, 4);
	for (size_t i = 0; i < sizeof(scopes); i++)
		made_jvm_put(jvm, jvm->scopes + i, small_number(jvm, scopes[i]), 1);
	if (layout->version < 25) {
		put(jvm, blob + layout->blob.code_begin, jvm->code);
		put(jvm, blob + layout->nmethod.scopes_begin, jvm->scopes);
		put(jvm, blob + layout->nmethod.metadata, metadata - blob);
		put(jvm, blob + layout->nmethod.pcs_end, jvm->scopes - blob);
		put(jvm, blob + layout->nmethod.deopt_begin, jvm->code + MADE_JVM_DEOPT_HANDLER);
		return;
	}
	put(jvm, blob + layout->blob.code_offset, jvm->code - blob);
	put(jvm, blob + layout->blob.mutable_data, metadata - 16);
	put(jvm, blob + layout->blob.relocation_size, 16);
	put(jvm, blob + layout->nmethod.immutable_data, blob);
	put(jvm, blob + layout->nmethod.scopes, jvm->scopes - blob);
	put(jvm, blob + layout->nmethod.deopt, jvm->code + MADE_JVM_DEOPT_HANDLER - blob);
}

static void add_statics(struct made_jvm *jvm)
{
	struct jvm_layout *layout = &jvm->layout;
	uint64_t heap = room(jvm, 80), list = room(jvm, 24), queue = room(jvm, 24);
	uint64_t map = room(jvm, CODE_HEAP_SIZE >> SEGMENT_SHIFT), java_heap = room(jvm, 16);

	for (size_t i = 0; i < CODE_HEAP_SIZE >> SEGMENT_SHIFT; i++)
		made_jvm_put(jvm, map + i, i < 3 ? i : 0xff, 1);
	put(jvm, heap + layout->code_heap.memory + layout->space.start, CODE_HEAP);
	put(jvm, heap + layout->code_heap.memory + layout->space.end, CODE_HEAP + CODE_HEAP_SIZE);
	put(jvm, heap + layout->code_heap.segment_map + layout->space.start, map);
	put(jvm, heap + layout->code_heap.segment_shift, SEGMENT_SHIFT);
	put(jvm, list + layout->list.length, 1);
	put(jvm, list + layout->list.items, word(jvm, heap));
	put(jvm, queue + layout->stub_queue.buffer, INTERPRETER);
	put(jvm, queue + layout->stub_queue.end, 128);
	put(jvm, INTERPRETER + layout->codelet.size, 128);
	put(jvm, INTERPRETER + layout->codelet.description,
	    string(jvm, "deoptimization entry points"));
	jvm->collections = java_heap + layout->collected_heap.collections;
	layout->statics.version = word(jvm, layout->version);
	layout->statics.interpreter = word(jvm, queue);
	layout->statics.call_stub_return = word(jvm, CALL_STUB_RETURN);
	layout->statics.code_heaps = word(jvm, list);
	layout->statics.collected_heap = word(jvm, java_heap);
}

static void add_stack(struct made_jvm *jvm)
{
	uint64_t stack = jvm->stack =
		room(jvm, (size_t)MADE_JVM_STACK_WORDS * JVM_WORD) + 2L * JVM_WORD;
	uint64_t interpreted = jvm->frame_pointer = stack + 16L * JVM_WORD;
	uint64_t call_stub = stack + 32L * JVM_WORD;
	uint64_t fixed = jvm_word(&jvm->memory, jvm->main + jvm->layout.method.const_method);

	put(jvm, stack + JVM_WORD, jvm->code + MADE_JVM_ADD_RSP);
	put(jvm, stack + (FRAME_WORDS - 2L) * JVM_WORD, interpreted);
	put(jvm, stack + (FRAME_WORDS - 1L) * JVM_WORD, INTERPRETER + 64);
	put(jvm, interpreted - 8L * JVM_WORD, fixed + jvm->layout.const_method.bytes + 5);
	put(jvm, interpreted - 3L * JVM_WORD, jvm->main);
	put(jvm, interpreted - JVM_WORD, interpreted + 3L * JVM_WORD);
	put(jvm, interpreted, call_stub);
	put(jvm, interpreted + JVM_WORD, CALL_STUB_RETURN);
	put(jvm, call_stub + JVM_WORD, NATIVE_CODE);
}

struct made_jvm *made_jvm_new(uint32_t version)
{
	static const char *const texts[] = { "main",  "([Ljava/lang/String;)V",
					     "run",   "()V",
					     "total", "(I)J" };
	struct made_jvm *jvm = memory_new(struct made_jvm);

	jvm->memory.read = read_made;
	jvm->layout = layout_of(version);
	jvm->loader = room(jvm, jvm->layout.loader.bytes);
	put(jvm, jvm->loader + jvm->layout.loader.is_for_one_class, 1);
	uint64_t klass = add_class(jvm, "com/shop/Cart", texts, ARRAY_SIZE(texts), 0);
	uint64_t pool = jvm_word(&jvm->memory, klass + jvm->layout.klass.constants);

	jvm->total_name = jvm_word(&jvm->memory, pool + jvm->layout.pool.bytes + 5L * JVM_WORD);
	jvm->main = add_method(jvm, pool, 1, 10);
	uint64_t run = add_method(jvm, pool, 3, 20);

	add_compiled(jvm, run, add_method(jvm, pool, 5, 30));
	add_thread(jvm);
	add_statics(jvm);
	add_stack(jvm);
	write_tables(jvm);
	made_jvm_time = 1;
	jvm_walker_init(&jvm->walker, &jvm->memory, made_clock);
	return jvm;
}

void made_jvm_free(struct made_jvm *jvm)
{
	jvm_walker_free(&jvm->walker);
	free(jvm);
}
