#include "symbols/names/kernel_query.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "os/bpf_object.h"

BPF_OBJECT_EMBED(kernel_query);

bool kernel_query_open(struct kernel_query *query)
{
	*query = (struct kernel_query){ BPF_OBJECT_OPEN(kernel_query) };
	if (!query->object || bpf_object__load(query->object))
		return false;
	const struct bpf_map *answer = bpf_object__find_map_by_name(query->object, ".bss");

	query->program = bpf_program__fd(bpf_object__next_program(query->object, NULL));
	query->answer = bpf_map__fd(answer);
	return bpf_map__value_size(answer) == KERNEL_ANSWER_SIZE;
}

bool kernel_query_ask(const struct kernel_query *query, uint64_t address,
		      char answer[KERNEL_ANSWER_SIZE])
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &address, .ctx_size_in = sizeof(address));

	return !bpf_prog_test_run_opts(query->program, &run) && run.retval > 0 &&
	       run.retval <= KERNEL_ANSWER_SIZE &&
	       !bpf_map_lookup_elem(query->answer, &(uint32_t){ 0 }, answer);
}

void kernel_query_close(struct kernel_query *query)
{
	bpf_object__close(query->object);
	query->object = NULL;
}
