#include "config/machine.h"

#include <inttypes.h>

#include "support/errors.h"
#include "support/scratch.h"

/* Criterion runs each test in a process of its own. */
static struct trace_point_scope scope = { NULL, "arm11", "" };
static struct trace_point point;

struct trace_point_scope *machine_scope(void)
{
	if (!scope.root)
		scope.root = scratch_folder();
	return &scope;
}

void machine_write_pmu(const char *path, const char *text)
{
	scratch_write(scratch_text("sys/bus/event_source/devices/%s", path),
		      scratch_text("%s\n", text));
}

void machine_set_x86(const char *vendor, unsigned int family, unsigned int model)
{
	scratch_write("proc/cpuinfo", scratch_text("processor\t: 0\nvendor_id\t: %s\n"
						   "cpu family\t: %u\nmodel\t\t: %u\n"
						   "model name\t: 80 Something\n\n",
						   vendor, family, model));
}

void machine_set_arm(unsigned int implementer, unsigned int part)
{
	scratch_write("proc/cpuinfo", scratch_text("processor\t: 0\nmodel name\t: ARM\n"
						   "CPU implementer\t: 0x%02x\nCPU variant\t: 0x0\n"
						   "CPU part\t: 0x%03x\n\n",
						   implementer, part));
}

struct trace_point *machine_parse(const char *text)
{
	trace_point_free(&point);
	assert_ok(trace_point_parse(text, machine_scope(), &point));
	return &point;
}

struct error *machine_reject(const char *text)
{
	trace_point_free(&point);
	return trace_point_parse(text, machine_scope(), &point);
}

struct trace_point *assert_encoding(const char *text, uint32_t type, uint64_t config)
{
	machine_parse(text);
	cr_assert_null(point.unavailable, "%s: %s", text, point.unavailable);
	cr_assert_eq(point.encodings.count, 1, "%s", text);
	const struct trace_point_encoding *encoding = point.encodings.items;

	cr_assert(encoding->type == type && encoding->config == config,
		  "%s: type %u, config 0x%" PRIx64, text, encoding->type, encoding->config);
	return &point;
}

void assert_contains(const char *text, const char *words)
{
	cr_assert(text && strstr(text, words), "expected \"%s\" in: %s", words,
		  text ? text : "(nothing)");
}
