#include "profile/duplicate_names.h"

#include <inttypes.h>

#include "base/file.h"
#include "profile/store.h"

/* In a larger family, a newcomer goes by its start without a look at the others. */
#define MOST_COMPARED 32

static const char *file_of(const struct profile *profile, uint32_t function)
{
	return profile_string(profile, profile->functions.items[function].file);
}

char *duplicate_names_start(const struct profile *profile, uint32_t function)
{
	uint64_t start = profile->functions.items[function].start;

	if (profile_function_is_native(profile, function))
		return text_format("0x%" PRIx64, start);
	return text_format("%s:%" PRIu64, file_base_name(file_of(profile, function)), start);
}

static const char *longer_variant(struct profile *profile, uint32_t function)
{
	const struct function_record *record = &profile->functions.items[function];

	if (record->naming == FUNCTION_INLINED)
		return file_of(profile, function);
	AUTO_FREE char *start = duplicate_names_start(profile, function);

	return intern_copy(&profile->texts, start);
}

static void join_family(struct profile *profile, uint32_t function)
{
	struct name_variant *all = profile->duplicate_names.of_function.items;
	const char *file = file_base_name(file_of(profile, function));
	uint32_t other = all[function].earlier;
	bool file_is_enough = *file;

	for (int step = 0; other != NO_ID && step < MOST_COMPARED; step++) {
		const char *other_file = file_base_name(file_of(profile, other));
		bool same_file = !strcmp(file, other_file);

		if (same_file || (!all[other].variant && !*other_file))
			all[other].variant = longer_variant(profile, other);
		else if (!all[other].variant)
			all[other].variant = other_file;
		file_is_enough &= !same_file;
		other = all[other].earlier;
	}
	all[function].variant =
		file_is_enough && other == NO_ID ? file : longer_variant(profile, function);
}

static uint64_t key_of(const struct profile *profile, uint32_t function)
{
	const struct function_record *record = &profile->functions.items[function];

	return map64_pair(record->binary, profile->text_of_string.items[record->name]);
}

void duplicate_names_update(struct profile *profile)
{
	struct duplicate_names *names = &profile->duplicate_names;

	for (uint32_t id = names->of_function.count; id < profile->functions.count; id++) {
		const struct function_record *record = &profile->functions.items[id];
		struct map64 *latest = &names->latest[record->naming == FUNCTION_INLINED];
		uint64_t key = key_of(profile, id);
		uint32_t earlier = map64_get(latest, key);

		map64_set(latest, key, id);
		vector_push(&names->of_function, (struct name_variant){ earlier });
		if (earlier != NO_ID)
			join_family(profile, id);
	}
}

uint32_t profile_inlined_copies(const struct profile *profile, uint32_t function)
{
	if (profile_function_is_inlined(profile, function))
		return NO_ID;
	const char *file = file_base_name(file_of(profile, function));
	uint32_t copies =
		map64_get(&profile->duplicate_names.latest[true], key_of(profile, function));

	/* A static function of a header has that for its file inlined, and else its includer. */
	for (uint32_t id = copies; id != NO_ID;
	     id = profile->duplicate_names.of_function.items[id].earlier)
		if (!strcmp(file, file_base_name(file_of(profile, id))))
			return id;
	return copies;
}

void duplicate_names_free(struct duplicate_names *names)
{
	vector_free(&names->of_function);
	array_for_each(latest, names->latest)
		map64_free(latest);
}
