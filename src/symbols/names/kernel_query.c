#include "symbols/names/kernel_query.h"

#include <linux/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"

#define HELPER_SNPRINTF 165 /* BPF_FUNC_snprintf, which older headers lack */
#define WORD ((int)sizeof(uint64_t))

/* The kernel wants every byte that a command does not use to be zero. */
#define ATTRIBUTES(name)     \
	union bpf_attr name; \
	memset(&(name), 0, sizeof(name))

static int bpf(enum bpf_cmd command, union bpf_attr *attributes)
{
	return (int)syscall(SYS_bpf, command, attributes, sizeof(*attributes));
}

/* A map of one value. */
static int make_map(uint32_t size, uint32_t flags)
{
	ATTRIBUTES(map);
	map.map_type = BPF_MAP_TYPE_ARRAY;
	map.key_size = sizeof(uint32_t);
	map.value_size = size;
	map.max_entries = 1;
	map.map_flags = flags;
	return bpf(BPF_MAP_CREATE, &map);
}

static bool access_value(enum bpf_cmd command, int map, const void *value)
{
	static const uint32_t key = 0;

	ATTRIBUTES(element);
	element.map_fd = map;
	element.key = (uintptr_t)&key;
	element.value = (uintptr_t)value;
	return !bpf(command, &element);
}

/* The verifier takes a format only from a map that can never change again. */
static int make_format(void)
{
	static const char text[WORD] = "%pS";
	int map = make_map(sizeof(text), BPF_F_RDONLY_PROG);

	ATTRIBUTES(frozen);
	frozen.map_fd = map;
	if (!access_value(BPF_MAP_UPDATE_ELEM, map, text) || bpf(BPF_MAP_FREEZE, &frozen))
		file_close(&map);
	return map;
}

/* return bpf_snprintf(answer, KERNEL_ANSWER_SIZE, format, &arguments[0], WORD); */
static int load_program(int format, int answers)
{
	const struct bpf_insn code[] = {
		{ BPF_LDX | BPF_MEM | BPF_DW, BPF_REG_0, BPF_REG_1 },
		{ BPF_STX | BPF_MEM | BPF_DW, BPF_REG_10, BPF_REG_0, -WORD },
		{ BPF_LD | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_VALUE, 0, answers },
		{ 0 },
		{ BPF_ALU64 | BPF_MOV, BPF_REG_2, .imm = KERNEL_ANSWER_SIZE },
		{ BPF_LD | BPF_DW, BPF_REG_3, BPF_PSEUDO_MAP_VALUE, 0, format },
		{ 0 },
		{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_4, BPF_REG_10 },
		{ BPF_ALU64 | BPF_ADD, BPF_REG_4, .imm = -WORD },
		{ BPF_ALU64 | BPF_MOV, BPF_REG_5, .imm = WORD },
		{ BPF_JMP | BPF_CALL, .imm = HELPER_SNPRINTF },
		{ BPF_JMP | BPF_EXIT },
	};

	ATTRIBUTES(program);
	program.prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT;
	program.insns = (uintptr_t)code;
	program.insn_cnt = ARRAY_SIZE(code);
	program.license = (uintptr_t) "GPL";
	memcpy(program.prog_name, "pitop_name", sizeof("pitop_name"));
	return bpf(BPF_PROG_LOAD, &program);
}

bool kernel_query_open(struct kernel_query *query)
{
	AUTO_CLOSE int format = make_format();

	*query = (struct kernel_query){ -1, format < 0 ? -1 : make_map(KERNEL_ANSWER_SIZE, 0) };
	if (query->answers >= 0)
		query->program = load_program(format, query->answers);
	return query->program >= 0;
}

bool kernel_query_ask(const struct kernel_query *query, uint64_t address,
		      char answer[KERNEL_ANSWER_SIZE])
{
	ATTRIBUTES(run);
	run.test.prog_fd = query->program;
	run.test.ctx_in = (uintptr_t)&address;
	run.test.ctx_size_in = sizeof(address);
	return !bpf(BPF_PROG_TEST_RUN, &run) && run.test.retval > 0 &&
	       run.test.retval <= KERNEL_ANSWER_SIZE &&
	       access_value(BPF_MAP_LOOKUP_ELEM, query->answers, answer);
}

void kernel_query_close(struct kernel_query *query)
{
	file_close(&query->program);
	file_close(&query->answers);
}
