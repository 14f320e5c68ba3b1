#include "base/hash_secret.h"

#include <sys/random.h>

#include "base/clock.h"

uint64_t hash_secret;

__attribute__((constructor)) static void choose_hash_secret(void)
{
	/* Early in a boot the kernel has no random numbers yet. */
	if (getrandom(&hash_secret, sizeof(hash_secret), GRND_NONBLOCK) != sizeof(hash_secret))
		hash_secret = clock_now() * 0xbf58476d1ce4e5b9ULL;
}
