#include "config/catalog/processor.h"

#include <fnmatch.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"

static const struct {
	const char *folder, *patterns;
} oprofile_folders[] = {
	{ "i386/core_2", "GenuineIntel-6-0F,GenuineIntel-6-1[67D]" },
	{ "i386/atom", "GenuineIntel-6-1C,GenuineIntel-6-2[67],GenuineIntel-6-3[56]" },
	{ "i386/core_i7", "GenuineIntel-6-1[AEF],GenuineIntel-6-2E" },
	{ "i386/nehalem", "GenuineIntel-6-1[AEF],GenuineIntel-6-2E" },
	{ "i386/westmere", "GenuineIntel-6-2[5CF]" },
	{ "i386/sandybridge", "GenuineIntel-6-2[AD]" },
	{ "i386/ivybridge", "GenuineIntel-6-3[AE]" },
	{ "i386/haswell", "GenuineIntel-6-3[CF],GenuineIntel-6-4[56]" },
	{ "i386/broadwell", "GenuineIntel-6-3D,GenuineIntel-6-4[7F],GenuineIntel-6-56" },
	{ "i386/skylake", "GenuineIntel-6-[4589]E,GenuineIntel-6-55" },
	{ "x86-64/hammer", "AuthenticAMD-15-*" },
	{ "x86-64/family10", "AuthenticAMD-16-*" },
	{ "x86-64/family11h", "AuthenticAMD-17-*" },
	{ "x86-64/family12h", "AuthenticAMD-18-*" },
	{ "x86-64/family14h", "AuthenticAMD-20-*" },
	{ "x86-64/family15h", "AuthenticAMD-21-*" },
	{ "arm/xscale1", "arm-69-[23]??" },
	{ "arm/xscale2", "arm-69-[45]??" },
	{ "arm/armv6", "arm-41-B[357]6" },
	{ "arm/mpcore", "arm-41-B02" },
	{ "arm/armv7", "arm-41-C08" },
	{ "arm/armv7-ca5", "arm-41-C05" },
	{ "arm/armv7-ca7", "arm-41-C07" },
	{ "arm/armv7-ca9", "arm-41-C09" },
	{ "arm/armv7-ca15", "arm-41-C0F" },
	{ "arm/armv8-ca53", "arm-41-D03" },
	{ "arm/armv8-ca57", "arm-41-D07" },
};

const char *processor_of_oprofile_folder(const char *folder)
{
	array_for_each(known, oprofile_folders)
		if (text_ends_with(folder, known->folder))
			return known->patterns;
	return NULL;
}

static bool matches_any(const char *patterns, const char *name)
{
	AUTO_FREE char *copy = text_copy(patterns);
	char *rest = copy;

	for (char *pattern; (pattern = strsep(&rest, ","));)
		if (!fnmatch(pattern, name, FNM_CASEFOLD))
			return true;
	return false;
}

struct processor_match processor_find(const char *root, const char *patterns)
{
	struct processor_match match = { 0 };
	AUTO_FREE char *text = patterns ? file_read_text("%s/proc/cpuinfo", root) : NULL;
	unsigned int cpu = 0, family = 0, implementer = 0, number;
	char vendor[32] = "", name[64];
	char *rest = text;
	size_t count = 0;

	/* In each CPU's paragraph, the model or the part comes last of the fields read here. */
	for (char *line; (line = strsep(&rest, "\n"));) {
		if (sscanf(line, "processor : %u", &cpu) == 1 ||
		    sscanf(line, "vendor_id : %31s", vendor) == 1 ||
		    sscanf(line, "cpu family : %u", &family) == 1 ||
		    sscanf(line, "CPU implementer : %x", &implementer) == 1)
			continue;
		if (*vendor && sscanf(line, "model : %u", &number) == 1)
			snprintf(name, sizeof(name), "%s-%u-%02X", vendor, family, number);
		else if (sscanf(line, "CPU part : %x", &number) == 1)
			snprintf(name, sizeof(name), "arm-%02X-%03X", implementer, number);
		else
			continue;
		count++;
		if (matches_any(patterns, name))
			vector_push(&match.cpus, cpu);
	}
	match.all = count && match.cpus.count == count;
	match.is_x86 = *vendor;
	return match;
}
