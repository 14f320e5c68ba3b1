#include "os/bpf_loader.h"

#include <errno.h>
#include <string.h>

/* What every light skeleton includes. It needs the two above. */
#include <bpf/skel_internal.h>

#include "base/memory.h"

/* The loader's context is followed by an entry for each map, and then for each program it loads. */
static struct bpf_map_desc *maps_of(const struct bpf_loaded *self)
{
	return (struct bpf_map_desc *)(self->descriptors + 1);
}

/* With no name, these give the number of entries. */
static size_t map_index(const struct bpf_loaded *self, const char *name)
{
	const struct bpf_map *wanted =
		name ? bpf_object__find_map_by_name(self->object, name) : NULL;
	const struct bpf_map *map = NULL;
	size_t index = 0;

	while ((map = bpf_object__next_map(self->object, map)) != wanted)
		index++;
	return index;
}

static size_t program_index(const struct bpf_loaded *self, const char *name)
{
	struct bpf_program *program = NULL;
	size_t index = 0;

	while ((program = bpf_object__next_program(self->object, program)) &&
	       (!name || strcmp(bpf_program__name(program), name) != 0))
		index += bpf_program__autoload(program);
	return index;
}

static struct bpf_prog_desc *programs_of(const struct bpf_loaded *self)
{
	return (struct bpf_prog_desc *)(maps_of(self) + map_index(self, NULL));
}

int bpf_loaded_load(struct bpf_loaded *self)
{
	/* libbpf keeps the address, but writes there only while it loads. */
	struct gen_loader_opts loader = { .sz = sizeof(loader) };
	int code = bpf_object__gen_loader(self->object, &loader) ?: bpf_object__load(self->object);
	size_t size = sizeof(struct bpf_loader_ctx) +
		      map_index(self, NULL) * sizeof(struct bpf_map_desc) +
		      program_index(self, NULL) * sizeof(struct bpf_prog_desc);

	if (code)
		return code;
	self->descriptors = memory_zeroed(1, size);
	self->descriptors->sz = size;
	return bpf_load_and_run(&(struct bpf_load_and_run_opts){ self->descriptors, loader.data,
								 loader.insns, loader.data_sz,
								 loader.insns_sz }) ?
		       -errno :
		       0;
}

int bpf_loaded_map(const struct bpf_loaded *self, const char *name)
{
	return maps_of(self)[map_index(self, name)].map_fd;
}

int bpf_loaded_program(const struct bpf_loaded *self, const char *name)
{
	return programs_of(self)[program_index(self, name)].prog_fd;
}

void bpf_loaded_close(struct bpf_loaded *self)
{
	for (size_t i = self->descriptors ? map_index(self, NULL) : 0; i--;)
		skel_closenz(maps_of(self)[i].map_fd);
	for (size_t i = self->descriptors ? program_index(self, NULL) : 0; i--;)
		skel_closenz(programs_of(self)[i].prog_fd);
	free(self->descriptors);
	bpf_object__close(self->object);
	*self = (struct bpf_loaded){ 0 };
}
