/* Runs a command under a seccomp filter that denies bpf(), so that root too has plain perf. */
#define DENIED_CALL SYS_bpf

#include "without_perf.c" // NOLINT(bugprone-suspicious-include): the same program
