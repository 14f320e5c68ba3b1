/* Finds out what works on this machine, for this user, by trying it. It changes nothing. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "config/settings.h"

enum verdict {
	VERDICT_WORKS,
	VERDICT_LIMITED,
	VERDICT_FAILS,
};

/* It owns its detail and its fix, which are single lines that are safe to show. */
struct finding {
	const char *area, *subject;
	enum verdict verdict;
	char *detail;
	char *fix; /* what to run or do; NULL if nothing is needed, or nothing would help */
};

typedef VECTOR(struct finding) finding_list;

/* The back ends and the user's rights. Returns whether any back end can sample. */
bool checkup_rights(finding_list *findings, const struct settings *settings);

/* Starts every sampler, enabled or not, on pitop itself, and takes a reading from each. */
void checkup_samplers(finding_list *findings, const struct settings *settings, bool can_sample);

/*
 * The same for one sampler, on the back end of that name. Returns what it reads, or why it does not
 * work and how to fix that, on one or more lines. The caller frees it.
 */
char *checkup_sampler(const char *backend, const struct settings *settings, sampler_id id,
		      bool *works);

/* The first line of the text is the detail, and any further lines are the fix. */
void finding_add(finding_list *findings, const char *area, const char *subject,
		 enum verdict verdict, const char *format, ...) PRINTF_LIKE(5);

void finding_list_free(finding_list *findings);

#define AUTO_FINDINGS CLEANUP(finding_list_free)
