#include "runtimes/hints.h"

/* A problem can quote what a process wrote, such as its version. */
#define MOST_PROBLEMS 16
#define MOST_PIDS 1024

static char *text_of(const struct hint_entry *entry)
{
	const char *word = strstr(entry->problem, "PID");
	uint32_t pid = entry->pids.items[0];

	if (!word)
		return text_format("pid %u: %s", pid, entry->problem);
	return text_format("pid %u: %.*s%u%s", pid, (int)(word - entry->problem), entry->problem,
			   pid, word + strlen("PID"));
}

static void record(struct runtime_host *host)
{
	AUTO_FREE char *fact = NULL;

	vector_for_each(entry, &host->hints.entries) {
		AUTO_FREE char *text = entry->pids.count ? text_of(entry) : NULL;

		if (text)
			text_append(&fact, "%s%s", fact ? ". " : "", text);
	}
	recorder_fact(host->recorder, FACT_JIT_NAMES, fact ?: "");
}

void runtime_hint(struct runtime_instance *self, const char *problem)
{
	struct runtime_host *host = self->host;
	struct hint_list *hints = &host->hints;
	size_t index = 0, known = hints->entries.count;

	if (runtime_has_hint(self))
		return;
	if (recorder_renew_epoch(host->recorder, &hints->epoch))
		vector_for_each(entry, &hints->entries)
			entry->pids.count = 0;
	while (index < known && strcmp(hints->entries.items[index].problem, problem) != 0)
		index++;
	if (index == MOST_PROBLEMS)
		return;
	if (index == known)
		vector_push(&hints->entries, (struct hint_entry){ text_copy(problem) });
	struct hint_entry *entry = &hints->entries.items[index];

	self->hint = recorder_cache(host->recorder, index);
	if (entry->pids.count < MOST_PIDS)
		vector_push(&entry->pids, self->process->pid);
	if (entry->pids.count == 1)
		record(host);
	if (index == known)
		vector_push(host->messages, text_of(entry));
}

void runtime_withdraw_hint(struct runtime_instance *self)
{
	uint32_t index = recorder_cached(self->host->recorder, self->hint);

	if (index == NO_ID)
		return;
	id_vector *pids = &self->host->hints.entries.items[index].pids;
	size_t at = 0;

	self->hint = (struct cached_id){ 0 };
	while (at < pids->count && pids->items[at] != self->process->pid)
		at++;
	if (at < pids->count)
		vector_remove(pids, at);
	if (!at)
		record(self->host);
}

void runtime_silence_hints(struct runtime_process *process)
{
	process->has_perf_map = true;
	for (struct runtime_instance *at = process->instances; at; at = at->next)
		runtime_withdraw_hint(at);
}
