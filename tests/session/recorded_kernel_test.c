/* An imported file's kernel is named only by the same build, wherever that lies now. */
#include "import/recorded_kernel.h"

#include <criterion/criterion.h>

#include "support/scratch.h"

#define TEXT_THEN 0xffffffff90000000
#define MODULE_THEN 0xffffffffc0500000
#define SYMBOLS                                                   \
	"ffffffff81000000 T _text\nffffffff81000100 T schedule\n" \
	"ffffffff81000200 T _etext\nffffffffc0000040 t ext4_map\t[ext4]\n"

static void write_notes(const char *path, uint8_t last_byte)
{
	uint32_t note[] = { 4, 4, NT_GNU_BUILD_ID, 0x554e47, 0x030201 | last_byte << 24 };

	scratch_write_bytes(path, note, sizeof(note));
}

static struct recorded_kernel recorded_on(uint8_t kernel_build, uint8_t module_build)
{
	struct recorded_kernel kernel = { scratch_folder() };

	setenv("PERF_BUILDID_DIR", scratch_path("cache"), true);
	write_notes("sys/kernel/notes", kernel_build);
	write_notes("sys/module/ext4/notes/.note.gnu.build-id", module_build);
	scratch_write("proc/kallsyms", SYMBOLS);
	scratch_write("proc/modules", "ext4 4096 1 - Live 0xffffffffc0000000\n");
	recorded_kernel_map(&kernel, &(struct code_mapping){ .file_offset = TEXT_THEN,
							     .path = "[kernel.kallsyms]_text",
							     .build_id = "0102030400000000" });
	recorded_kernel_map(&kernel,
			    &(struct code_mapping){ MODULE_THEN, 4096, .path = "/lib/ext4.ko",
						    .build_id = "01020305" });
	return kernel;
}

Test(recorded_kernel, is_named_at_its_old_place_by_the_same_build)
{
	CLEANUP(recorded_kernel_free) struct recorded_kernel kernel = recorded_on(4, 5);
	struct kernel_name name = recorded_kernel_name(&kernel, TEXT_THEN + 0x180);

	cr_assert_str_eq(name.symbol, "schedule");
	cr_assert_eq(name.start, TEXT_THEN + 0x100);
	cr_assert_str_eq(recorded_kernel_name(&kernel, MODULE_THEN + 0x50).symbol, "ext4_map");
}

Test(recorded_kernel, leaves_a_rebuilt_module_nameless)
{
	CLEANUP(recorded_kernel_free) struct recorded_kernel kernel = recorded_on(4, 6);
	struct kernel_name name = recorded_kernel_name(&kernel, MODULE_THEN + 0x50);

	cr_assert_null(name.symbol);
	cr_assert_str_eq(name.module, "[ext4]");
}

Test(recorded_kernel, has_no_names_from_another_build)
{
	CLEANUP(recorded_kernel_free) struct recorded_kernel kernel = recorded_on(9, 5);

	cr_assert_null(recorded_kernel_name(&kernel, TEXT_THEN + 0x180).symbol);
	cr_assert_null(recorded_kernel_name(&kernel, MODULE_THEN + 0x50).symbol);
}

Test(recorded_kernel, is_named_from_perfs_cache)
{
	CLEANUP(recorded_kernel_free) struct recorded_kernel kernel = recorded_on(9, 5);

	scratch_write("cache/.build-id/01/02030400000000/kallsyms", SYMBOLS);
	cr_assert_str_eq(recorded_kernel_name(&kernel, TEXT_THEN + 0x180).symbol, "schedule");
}
