#include "sampling/sources/perf/decode.h"

#include <criterion/criterion.h>

#define GUEST_ADDRESS 0xffffffff81234567ULL
#define HOST_ADDRESS 0xffffffffc0aa0000ULL

/* As the kernel writes it: the address is the interrupted code's, and the rest is the host's. */
static struct sample_event decode_in_mode(uint16_t mode)
{
	static struct {
		struct perf_event_header header;
		uint64_t address;
		struct perf_basics basics;
		uint64_t chain[3];
		uint64_t abi, program_counter;
	} record = { { PERF_RECORD_SAMPLE, 0, sizeof(record) },
		     GUEST_ADDRESS,
		     { .pid = 7, .tid = 8, .cpu = 3 },
		     { 2, PERF_CONTEXT_KERNEL, HOST_ADDRESS },
		     PERF_SAMPLE_REGS_ABI_64,
		     0x401000 };
	struct perf_event_attr attributes = { .sample_period = 1000,
					      .sample_type = PERF_SAMPLE_CALLCHAIN,
					      .sample_regs_user =
						      perf_decode_register_mask(false) };
	struct event event;
	uint64_t id;

	record.header.misc = mode;
	cr_assert(perf_decode(&attributes, &record.header, &event, &id));
	cr_assert(event.tid == 8 && event.sample.cpu == 3 && event.sample.weight == 1000);
	return event.sample;
}

Test(decode, a_guests_address_is_not_taken_for_the_hosts)
{
	static const uint16_t modes[] = { PERF_RECORD_MISC_GUEST_KERNEL,
					  PERF_RECORD_MISC_GUEST_USER };

	array_for_each(mode, modes) {
		struct sample_event sample = decode_in_mode(*mode);

		cr_assert(sample.in_guest && !sample.kernel_frame_count);
		cr_assert_eq(sample.registers.value[REGISTER_PC], GUEST_ADDRESS);
	}
	struct sample_event host = decode_in_mode(PERF_RECORD_MISC_KERNEL);

	cr_assert(!host.in_guest && host.kernel_frames[0] == HOST_ADDRESS);
}
