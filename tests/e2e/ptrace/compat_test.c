/* A 32-bit program is named, and its calls are mended. It needs no 32-bit C library. */
#include <criterion/criterion.h>

#include "e2e/ptrace/tracing.h"

TestSuite(compat, .init = require_tracing);

/*
 * Its exit status is the number of the check that failed. A child pesters it with a signal that it
 * ignores, and slowly empties its socket. The calls go through the vDSO, as a C library's do.
 */
static const char program[] =
	"#define BULK (4 << 20)\n"
	"#define CHECK(number, condition) if (!(condition)) call(1, number, 0, 0, 0, 0)\n"
	"enum { EAGAIN = 11, SIGWINCH = 28, MSG_DONTWAIT = 64, AT_SYSINFO = 32 };\n"
	"static char bytes[BULK];\n"
	"static int entry;\n"
	"static int call(int number, int a, int b, int c, int d, int e) {\n"
	"  __asm__ volatile(\"call *%6\" : \"+a\"(number)\n"
	"    : \"b\"(a), \"c\"(b), \"d\"(c), \"S\"(d), \"D\"(e), \"m\"(entry) : \"memory\");\n"
	"  return number; }\n"
	"static int ms(int clock) {\n"
	"  int time[2];\n"
	"  call(265, clock, (int)time, 0, 0, 0);\n"
	"  return time[0] % 1000000 * 1000 + time[1] / 1000000; }\n"
	"__attribute__((noinline)) void old_work(void) {\n"
	"  while (ms(3) < 200) for (volatile int i = 0; i < 1000000; i++) continue; }\n"
	"static void pester(int victim, int socket) {\n"
	"  while (call(64, 0, 0, 0, 0, 0) == victim && !call(37, victim, SIGWINCH, 0, 0, 0)) {\n"
	"    call(102, 10, (int)(int[]){ socket, (int)bytes, BULK, MSG_DONTWAIT }, 0, 0, 0);\n"
	"    call(162, (int)(int[]){ 0, 300000 }, 0, 0, 0, 0); }\n"
	"  call(1, 0, 0, 0, 0, 0); }\n"
	"void start(int *stack) {\n"
	"  int fds[2], event[3], self, began, *word = stack + *stack + 2;\n"
	"  int pieces[] = { (int)bytes, 1000, (int)bytes + 1000, BULK - 1000 };\n"
	"  int batch[] = { 0, 0, (int)pieces, 2, 0, 0, 0, 0, 0, 0, (int)pieces, 2, 0, 0, 0, 0 };\n"
	/* A seccomp filter that kills for the direct sendto. */
	"  int rules[] = { 0x20, 0, 0x1000015, 369, 6, 0, 6, 0x7fff0000 };\n"
	"  int filter[] = { 4, (int)rules };\n"
	"  while (*word++) continue;\n"
	"  for (; *word; word += 2) if (*word == AT_SYSINFO) entry = word[1];\n"
	"  old_work();\n"
	"  self = call(20, 0, 0, 0, 0, 0);\n"
	"  CHECK(1, !call(102, 8, (int)(int[]){ 1, 1, 0, (int)fds }, 0, 0, 0));\n"
	"  if (!call(2, 0, 0, 0, 0, 0)) pester(self, fds[1]);\n"
	"  began = ms(1);\n"
	"  CHECK(2, !call(256, call(329, 0, 0, 0, 0, 0), (int)event, 1, 100, 0));\n"
	"  CHECK(3, call(177, (int)(int[]){ 0, 0 }, 0, (int)(int[]){ 0, 100000000 }, 8, 0) ==\n"
	"    -EAGAIN && ms(1) - began >= 199);\n"
	"  CHECK(4, call(180, call(5, (int)\"/dev/urandom\", 0, 0, 0, 0), (int)bytes, BULK, 7, 0)\n"
	"    == BULK);\n"
	"  CHECK(5, call(146, fds[0], (int)pieces, 2, 0, 0) == BULK);\n"
	"  CHECK(9, !call(172, 38, 1, 0, 0, 0) && !call(172, 22, 2, (int)filter, 0, 0));\n"
	"  CHECK(6, call(102, 9, (int)(int[]){ fds[0], (int)bytes, BULK, 0 }, 0, 0, 0) == BULK);\n"
	"  CHECK(7, call(345, fds[0], (int)batch, 2, 0, 0) == 2);\n"
	"  CHECK(8, batch[7] == BULK && batch[15] == BULK);\n"
	"  call(1, 0, 0, 0, 0, 0); }\n"
	"__asm__(\".globl _start; _start: push %esp; call start\");\n";

#define BUILD "cc -m32 -O1 -fno-pie -fno-stack-protector -nostdlib -static "

Test(compat, is_named_and_its_calls_keep_their_timeouts_and_counts)
{
	scratch_write("probe.c",
		      "void _start(void) { __asm__(\"int $128\" :: \"a\"(1), \"b\"(0)); }");
	if (shell(BUILD "probe.c -o probe && ./probe").status)
		cr_skip_test("this machine cannot build and run a 32-bit program");
	scratch_write("old.c", program);
	shell_ok(BUILD "old.c -o old && ./old");
	shell_ok(RECORD_DENIED "-- ./old");
	/* It works until its own CPU clock says so. */
	assert_near(total_ms(report("run.pitop"), "old_work"), 200, STRETCH_TOLERANCE_MS);
}
