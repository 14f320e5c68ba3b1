/*
 * What libFuzzer calls. PITOP_FUZZ names the target, whose seeds are written to the folder
 * PITOP_FUZZ_CORPUS if that is set. Without a target, this lists them.
 */
#include <fcntl.h>
#include <stdio.h>

#include "base/file.h"
#include "base/hash_secret.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const struct fuzz_target *chosen;

static void write_seeds(const char *folder)
{
	fuzz_seeds seeds = { 0 };

	chosen->seed(&seeds);
	vector_for_each(seed, &seeds) {
		AUTO_FREE char *path = text_format("%s/seed-%td", folder, seed - seeds.items);
		AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

		fuzz_check(file_write_all(fd, seed->items, seed->count));
	}
	fuzz_seeds_free(&seeds);
}

int LLVMFuzzerInitialize(UNUSED int *count, UNUSED char ***arguments)
{
	const char *name = getenv("PITOP_FUZZ"), *corpus = getenv("PITOP_FUZZ_CORPUS");

	for (const struct fuzz_target *const *target = fuzz_targets; *target; target++) {
		if (!name)
			puts((*target)->name);
		else if (!strcmp(name, (*target)->name))
			chosen = *target;
	}
	if (!chosen)
		exit(name ? EXIT_FAILURE : EXIT_SUCCESS);
	hash_secret = 0; /* so that a seed of the fuzzer's repeats its run */
	fuzz_prepare();
	if (corpus)
		write_seeds(corpus);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	chosen->run((struct fuzz_bytes){ bytes, size });
	return 0;
}
