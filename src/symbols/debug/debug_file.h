/* Finds the file that a binary's symbols and DWARF were moved to, and makes sure that it fits. */
#pragma once

#include <sys/types.h>

#include "symbols/elf_file.h"
#include "symbols/files/file_root.h"

struct debug_file {
	int fd; /* -1 if there is none, or it is an image */
	struct elf_file file;
	char *image;
	limit_set passed_over; /* why files that might have served were not used */
};

#define NO_DEBUG_FILE ((struct debug_file){ .fd = -1 })

/* Whose debug files are wanted. */
struct debug_client {
	const struct elf_file *file;
	const char *path;
	const struct file_root *root;
	uid_t owner; /* only this user's files, root's and pitop's own are believed */
};

/* These fill a NO_DEBUG_FILE. */

/* By build id and then by debug link, in pitop's own root and then in the binary's. */
bool debug_file_find(struct debug_file *found, const struct debug_client *client);

/* Takes the descriptor, and keeps it if the file has this build id. */
bool debug_file_adopt(struct debug_file *found, int fd, const char *build_id);

/* MiniDebugInfo: the symbols that .dynsym lacks, packed inside the binary. */
bool debug_file_unpack_symbols(struct debug_file *found, const struct elf_file *binary);

/* dwz moves what several debug files share into a supplement, which each of them names. */
struct supplement_link {
	const char *path; /* lives as long as the file is open */
	char build_id[BUILD_ID_TEXT_SIZE];
};

bool debug_file_supplement_link(const struct elf_file *file, struct supplement_link *link);

/* `fd` is that of `file`, which holds the client's DWARF. */
bool debug_file_find_supplement(struct debug_file *found, const struct elf_file *file, int fd,
				const struct debug_client *client);

/* Why it lacks what a file would have given, in the terms of its binary. */
limit_set debug_file_limits(const struct debug_file *file);

void debug_file_close(struct debug_file *file);
