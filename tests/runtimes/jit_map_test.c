#include <criterion/criterion.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "runtimes/perf_map/jit_file.h"
#include "support/scratch.h"

static struct jit_map map;
static struct jit_file file;
static char path[64]; /* each test is a process, so this map is its own */

static void set_up(void)
{
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	unlink(path);
	jit_file_open(&file, getpid());
}

static void tear_down(void)
{
	unlink(path);
	jit_file_close(&file);
	jit_map_free(&map);
}

TestSuite(jit_map, .init = set_up, .fini = tear_down);

static void feed(const char *text)
{
	jit_map_feed(&map, text, strlen(text));
}

static void write_map(const char *mode, const char *text)
{
	FILE *out = fopen(path, mode);

	cr_assert(out && fputs(text, out) >= 0 && !fclose(out));
}

static const char *name_at(uint64_t address)
{
	jit_file_read(&file, &map);
	uint32_t entry = jit_map_find(&map, address, UINT64_MAX);

	return entry == NO_ID ? "" : intern_get(&map.names, map.entries.items[entry].name);
}

Test(jit_map, later_entries_cover_earlier_ones)
{
	feed("1000 2000 big one\n0x1800 0x10 small\r\n");
	cr_assert_str_eq(name_at(0xfff), "");
	cr_assert_str_eq(name_at(0x1000), "big one");
	cr_assert_str_eq(name_at(0x180f), "small");
	cr_assert_str_eq(name_at(0x1810), "big one");
	cr_assert_str_eq(name_at(0x2fff), "big one");
	cr_assert_str_eq(name_at(0x3000), "");
}

Test(jit_map, a_line_counts_once_it_is_whole)
{
	feed("1000 10 ha");
	cr_assert_str_eq(name_at(0x1000), "");
	feed("lf\n2000 10 unended");
	cr_assert_str_eq(name_at(0x1000), "half");
	jit_map_end_text(&map);
	cr_assert_str_eq(name_at(0x2000), "unended");
}

Test(jit_map, wrong_lines_are_passed_over)
{
	feed("\nwords\n1000\n1000 10\n1000 10 \n1000 0 empty\n-1000 10 negative\n1000 10x joined\n"
	     "0 ffffffffffff huge\nfffffffffffffff0 20 wraps\n");
	cr_assert_eq(map.entries.count, 0);
	feed(scratch_text("1000 10 %0100000d\n2000 10 next\n", 0));
	cr_assert(strlen(name_at(0x1000)) > 100 && strlen(name_at(0x1000)) < 2000);
	cr_assert_str_eq(name_at(0x2000), "next");
}

Test(jit_map, follows_a_file_that_grows_and_is_written_anew)
{
	cr_assert_str_eq(name_at(0x1000), "");
	write_map("w", "1000 10 first\n");
	cr_assert_str_eq(name_at(0x1000), "first");
	write_map("a", "2000 10 appended\n");
	cr_assert_str_eq(name_at(0x2000), "appended");
	cr_assert_eq(map.entries.count, 2);
	write_map("w", "1000 10 rewritten, and longer than before\n");
	cr_assert_str_eq(name_at(0x1000), "rewritten, and longer than before");
	write_map("a", "3000 10 parting\n");
	unlink(path);
	write_map("w", "1000 10 another file\n");
	cr_assert_str_eq(name_at(0x1000), "another file");
	cr_assert_str_eq(name_at(0x3000), "parting");
}

Test(jit_map, ignores_what_an_earlier_process_left)
{
	struct timeval an_hour_ago[] = { { time(NULL) - 3600 }, { time(NULL) - 3600 } };

	write_map("w", "1000 10 stale\n");
	cr_assert_eq(utimes(path, an_hour_ago), 0);
	cr_assert_str_eq(name_at(0x1000), "");
	write_map("a", "2000 10 fresh\n");
	cr_assert_str_eq(name_at(0x2000), "fresh");
	cr_assert_str_eq(name_at(0x1000), "");
}

Test(jit_map, reads_no_fifo_and_no_link)
{
	const char *other = scratch_write("other", "1000 10 secret\n");

	cr_assert_eq(mkfifo(path, 0600), 0);
	cr_assert_str_eq(name_at(0x1000), "");
	cr_assert(!unlink(path) && !symlink(other, path));
	cr_assert_str_eq(name_at(0x1000), "");
	/* A hard link is possible only where the scratch folder shares the file system of /tmp. */
	if (!unlink(path) && !link(other, path))
		cr_assert_str_eq(name_at(0x1000), "");
}

Test(jit_map, reads_no_file_of_another_user)
{
	write_map("w", "1000 10 planted\n");
	if (chown(path, 12345, 12345))
		cr_skip_test("only root can give a file away");
	cr_assert_str_eq(name_at(0x1000), "");
}

Test(jit_map, opens_no_device)
{
	/* The numbers of /dev/zero, which never ends. */
	if (mknod(path, S_IFCHR | 0600, makedev(1, 5)))
		cr_skip_test("this user may not make device nodes");
	cr_assert_str_eq(name_at(0x1000), "");
	cr_assert(file.fd < 0 && !file.bytes_read);
	cr_assert_eq(unlink(path), 0);
	write_map("w", "1000 10 real\n");
	cr_assert_str_eq(name_at(0x1000), "real");
}

Test(jit_map, a_function_has_64_mib_and_a_line_1024_bytes)
{
	feed(scratch_text("10000000 4000000 largest\n1000 10 %02000d\n", 0));
	cr_assert_str_eq(name_at(0x13ffffff), "largest");
	cr_assert_eq(strlen(name_at(0x1000)), 1024 - strlen("1000 10 "));
	cr_assert_not(map.limits);
	feed("20000000 4000001 larger\n");
	cr_assert_str_eq(name_at(0x20000000), "");
	cr_assert_str_eq(name_at(0x13ffffff), "largest");
	cr_assert_eq(map.limits, LIMIT_JIT_FUNCTION);
}

Test(jit_map, of_over_128_mib_names_nothing_since_the_rest_may_overrule_it)
{
	write_map("w", "1000 10 early\n");
	cr_assert_eq(truncate(path, MIB(128)), 0);
	cr_assert_str_eq(name_at(0x1000), "early");
	cr_assert_not(map.limits);
	write_map("a", "\n");
	cr_assert_str_eq(name_at(0x1000), "");
	cr_assert_eq(map.limits, LIMIT_JIT_MAP);
}

Test(jit_map, that_is_given_up_in_the_middle_of_a_line_makes_no_name_of_it)
{
	feed("2000 10 Compiler::opti");
	jit_map_give_up(&map, LIMIT_JIT_MAP);
	jit_map_end_text(&map);
	cr_assert_eq(jit_map_find(&map, 0x2000, UINT64_MAX), NO_ID);
}

Test(jit_map, of_over_2_million_blocks_names_nothing)
{
	for (int i = 0; i < 32; i++)
		feed("0 4000000 wide\n");
	cr_assert_str_eq(name_at(0x1000), "wide");
	feed("1000 10 one more\n2000 10 and another\n");
	cr_assert_eq(map.entries.count, 0);
	cr_assert_eq(map.limits, LIMIT_JIT_BLOCKS);
}
