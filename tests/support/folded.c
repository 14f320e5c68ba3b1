#include "support/folded.h"

#include <criterion/criterion.h>
#include <fnmatch.h>

#include "base/text.h"

#define FEWEST_SAMPLES 10

typedef VECTOR(const char *) name_vector;

static void split(name_vector *names, char *text)
{
	for (const char *name; (name = strsep(&text, ";"));)
		vector_push(names, name);
}

static bool matches(const char *pattern, const char *name)
{
	return !strcmp(pattern, "?") || !fnmatch(pattern, name, 0);
}

/* The stack starts with its thread, and `end` is just past the chain's last function. */
static double *judge(const name_vector *chain, const name_vector *stack, size_t end,
		     struct chain_count *count)
{
	for (size_t left = chain->count; left; left--, end--) {
		const char *wanted = chain->items[left - 1];

		if (!strcmp(wanted, "*"))
			return strcmp(stack->items[1], "[truncated]") ? &count->whole :
									&count->truncated;
		if (end == 2 && !strcmp(stack->items[1], "[truncated]"))
			return &count->truncated;
		if (end < 2 || !matches(wanted, stack->items[end - 1]))
			return NULL;
	}
	return end == 1 ? &count->whole : NULL;
}

struct chain_count count_chain(const char *file, const char *chain)
{
	char *text = scratch_text(
		"%s", shell_ok("pitop export %s --no-inline --format folded -o -", file));
	AUTO_VECTOR name_vector wanted = { 0 };
	struct chain_count count = { 0 };
	const char *last = strrchr(chain, ';') + 1;

	split(&wanted, scratch_text("%s", chain));
	for (char *line; (line = strsep(&text, "\n")) && *line;) {
		AUTO_FREE char *copy = text_copy(line);
		AUTO_VECTOR name_vector stack = { 0 };
		char *samples = strrchr(copy, ' ');

		*samples++ = '\0';
		split(&stack, copy);
		size_t end = stack.count;

		while (end > 1 && !matches(last, stack.items[end - 1]))
			end--;
		if (end <= 1)
			continue;
		double *sum = judge(&wanted, &stack, end, &count);

		cr_assert_not_null(sum, "no such calls were made: %s", line);
		*sum += strtod(samples, NULL);
	}
	return count;
}

void assert_chain(const char *file, const char *chain, double least_pct)
{
	struct chain_count count = count_chain(file, chain);

	cr_assert(count.whole >= FEWEST_SAMPLES &&
			  100 * count.whole >= least_pct * (count.whole + count.truncated),
		  "%g whole and %g truncated of %s", count.whole, count.truncated, chain);
}
