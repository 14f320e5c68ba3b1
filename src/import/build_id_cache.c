#include "import/build_id_cache.h"

#include "base/text.h"
#include "import/perf_data/format.h"

bool build_id_is_recorded_one(const char *actual, const char *recorded)
{
	size_t length = strnlen(actual, (size_t)2 * PERF_DATA_BUILD_ID_BYTES);

	return length && !strncmp(actual, recorded, length) &&
	       !recorded[length + strspn(recorded + length, "0")];
}

char *build_id_cache_path(const char *build_id, const char *name)
{
	const char *chosen = getenv("PERF_BUILDID_DIR");

	return text_format("%s%s/.build-id/%.2s/%s%s%s",
			   chosen		  ?:
				   getenv("HOME") ?:
						    "",
			   chosen ? "" : "/.debug", build_id, build_id + strnlen(build_id, 2),
			   *name ? "/" : "", name);
}
