// SPDX-License-Identifier: GPL-2.0
/* Formats an address as the kernel's own messages do. It is attached to nothing: pitop runs it. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

/* The kernel lends bpf_snprintf() only to programs under this licence. */
char licence[] SEC("license") = "GPL";

char answer[640] = ""; /* KERNEL_ANSWER_SIZE */

SEC("raw_tp")
int pitop_name(struct bpf_raw_tracepoint_args *context)
{
	static const char format[] = "%pS";
	__u64 address = context->args[0];

	return (int)bpf_snprintf(answer, sizeof(answer), format, &address, sizeof(address));
}
