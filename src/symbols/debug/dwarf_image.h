/*
 * Some of a file's DWARF sections, unpacked into an ELF image of their own for libdw. Given the
 * file itself, libdw would read and inflate every section, and would open any path that the file
 * names as its supplement, even a FIFO.
 */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/elf_file.h"

enum dwarf_use {
	DWARF_FOR_NAMES,
	DWARF_FOR_UNWINDING,
};

/* A zeroed image is empty. */
struct dwarf_image {
	Dwarf *dwarf;
	Elf *elf;
	char *bytes;
	size_t size;
	const char *lines; /* .debug_line */
	size_t lines_size;
};

/* Whether the file has the main section for this use: its units, or its frames. */
bool dwarf_image_is_possible(const struct elf_file *file, int fd, enum dwarf_use use);

/* The memory that the image would take. */
uint64_t dwarf_image_size(const struct elf_file *file, int fd, enum dwarf_use use);

/* Leaves the image empty if it would be larger than `most`, or a section is damaged. */
bool dwarf_image_load(struct dwarf_image *image, const struct elf_file *file, int fd,
		      enum dwarf_use use, uint64_t most);

void dwarf_image_free(struct dwarf_image *image);
