/* Made-up machines: /proc and /sys trees in the test's folder, and trace points parsed on them. */
#pragma once

#include "sampling/trace_points/trace_point.h"

/* Its root is the test's folder, and its bare numbers are ARM11's. */
struct trace_point_scope *machine_scope(void);

/* Writes a file under /sys/bus/event_source/devices, such as "cpu/type". */
void machine_write_pmu(const char *path, const char *text);

/* One CPU, in the form of /proc/cpuinfo. */
void machine_set_x86(const char *vendor, unsigned int family, unsigned int model);
void machine_set_arm(unsigned int implementer, unsigned int part);

/* A text that must parse. The trace point lasts until the next call. */
struct trace_point *machine_parse(const char *text);

/* The error of a text that must not. */
struct error *machine_reject(const char *text);

/* Checks that the text is available, and has this one encoding. */
struct trace_point *assert_encoding(const char *text, uint32_t type, uint64_t config);

void assert_contains(const char *text, const char *words);
