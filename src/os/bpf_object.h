/* BPF programs that are built into pitop: NAME is that of a source file NAME.bpf.c. */
#pragma once

#include <bpf/libbpf.h>

// clang-format off
#define BPF_OBJECT_EMBED(name)                                                  \
	__asm__(".pushsection .rodata\n"                                        \
		".balign 8\n"                                                   \
		#name "_object:\n"                                              \
		".incbin \"" BPF_OBJECT_FOLDER "/" #name ".bpf.o\"\n"           \
		#name "_object_end:\n"                                          \
		".popsection");                                                 \
	extern const char name##_object[] __attribute__((visibility("hidden"))), \
		name##_object_end[] __attribute__((visibility("hidden")))
// clang-format on

/* Returns NULL, with errno set, if that fails. libbpf would print over the screens. */
#define BPF_OBJECT_OPEN(name)                                                               \
	(libbpf_set_print(NULL),                                                            \
	 bpf_object__open_mem(                                                              \
		 name##_object, name##_object_end - name##_object,                          \
		 &(struct bpf_object_open_opts){ .sz = sizeof(struct bpf_object_open_opts), \
						 .object_name = "pitop" }))
