/* Reads a profile's records. store.c puts them there. */
#include "profile/profile.h"

#include "profile/store.h"

uint64_t profile_revision(const struct profile *profile)
{
	return profile->revision;
}

uint64_t profile_started(const struct profile *profile)
{
	return profile->started;
}

uint64_t profile_end_time(const struct profile *profile)
{
	return profile->end_time;
}

bool profile_is_finished(const struct profile *profile)
{
	return profile->finished;
}

const char *profile_string(const struct profile *profile, uint32_t string)
{
	return profile_text(profile, profile_text_id(profile, string));
}

uint32_t profile_text_id(const struct profile *profile, uint32_t string)
{
	return profile->text_of_string.items[string];
}

uint32_t profile_find_text(const struct profile *profile, const char *text)
{
	return intern_find(&profile->texts, text);
}

const char *profile_text(const struct profile *profile, uint32_t text_id)
{
	return intern_get(&profile->texts, text_id);
}

const struct binary_record *profile_binary(const struct profile *profile, uint32_t id)
{
	return &profile->binaries.items[id];
}

const struct function_record *profile_function(const struct profile *profile, uint32_t id)
{
	return &profile->functions.items[id];
}

const struct frame_record *profile_frame(const struct profile *profile, uint32_t id)
{
	return &profile->frames.items[id];
}

const struct stack *profile_stack(const struct profile *profile, uint32_t id)
{
	return &profile->stacks.items[id];
}

const struct process_record *profile_process(const struct profile *profile, uint32_t id)
{
	return &profile->processes.items[id];
}

const struct thread_record *profile_thread(const struct profile *profile, uint32_t id)
{
	return &profile->threads.items[id];
}

struct context_record profile_context(const struct profile *profile, uint32_t id)
{
	struct context context = profile->contexts.items[id];

	return context.has_more ? profile->full_contexts.items[context.cpu] :
				  (struct context_record){ context.thread, context.cpu };
}

const struct object_record *profile_object(const struct profile *profile, uint32_t id)
{
	return &profile->objects.items[id];
}

const struct waker_record *profile_waker(const struct profile *profile, uint32_t id)
{
	return &profile->wakers.items[id];
}

uint32_t profile_object_count(const struct profile *profile)
{
	return profile->objects.count;
}

uint32_t profile_binary_count(const struct profile *profile)
{
	return profile->binaries.count;
}

uint32_t profile_function_count(const struct profile *profile)
{
	return profile->functions.count;
}

uint32_t profile_frame_count(const struct profile *profile)
{
	return profile->frames.count;
}

uint32_t profile_process_count(const struct profile *profile)
{
	return profile->processes.count;
}

uint32_t profile_thread_count(const struct profile *profile)
{
	return profile->threads.count;
}

uint32_t profile_context_count(const struct profile *profile)
{
	return profile->contexts.count;
}

uint32_t profile_track_count(const struct profile *profile)
{
	return profile->tracks.count;
}

struct measure *profile_measure(const struct profile *profile, uint32_t id)
{
	return id < profile->measures.count ? &profile->measures.items[id] : NULL;
}

const struct track *profile_track(const struct profile *profile, uint32_t id)
{
	return id < profile->tracks.count ? &profile->tracks.items[id] : NULL;
}

const struct mark_record *profile_mark(const struct profile *profile, uint32_t id)
{
	return id < profile->marks.count ? &profile->marks.items[id] : NULL;
}

const struct state_record *profile_state(const struct profile *profile, uint32_t id)
{
	return id < profile->states.count ? &profile->states.items[id] : NULL;
}

uint32_t profile_track_id(const struct profile *profile, const struct track *track)
{
	return track - profile->tracks.items;
}

const struct call_tree *profile_tree(const struct profile *profile)
{
	return &profile->tree;
}

struct call_node profile_node(const struct profile *profile, uint32_t stack)
{
	return profile->tree.nodes.items[stack];
}

bool profile_stack_is_unsampled(const struct profile *profile, uint32_t stack)
{
	return profile->tree.nodes.items[stack].unsampled;
}

const char *profile_function_name(const struct profile *profile, uint32_t function)
{
	if (function == TRUNCATED_FUNCTION)
		return TRUNCATED;
	return profile_string(profile, profile->functions.items[function].name);
}

const char *profile_function_variant(const struct profile *profile, uint32_t function)
{
	return profile->duplicate_names.of_function.items[function].variant;
}

bool profile_has_inlined_calls(const struct profile *profile)
{
	return profile->inlines.count > NOT_INLINED + 1;
}

bool profile_has_languages(const struct profile *profile)
{
	vector_for_each(binary, &profile->binaries)
		if (binary->language != LANGUAGE_NATIVE)
			return true;
	return false;
}

bool profile_inlines_are_folded(const struct profile *profile)
{
	return profile->view.folds_inlines;
}

const struct thread_record *profile_thread_of(const struct profile *profile, uint32_t context)
{
	return &profile->threads.items[profile->contexts.items[context].thread];
}

/* Time that is known only by its process is under a thread that has no number. */
const char *profile_thread_name(const struct profile *profile, uint32_t thread)
{
	const struct thread_record *record = &profile->threads.items[thread];
	const char *name = profile_string(profile, record->name);

	if (!record->tid && (!*name || profile->processes.items[record->process].pid))
		return UNKNOWN_THREAD;
	return *name ? name : "[unnamed]";
}

const char *profile_process_name(const struct profile *profile, uint32_t process)
{
	const struct process_record *record = &profile->processes.items[process];
	const char *name = profile_string(profile, record->name);

	if (*name)
		return name;
	return record->pid ? "[unnamed]" : "[unknown]";
}

const char *profile_fact(const struct profile *profile, const char *key)
{
	const char *value = "";

	vector_for_each(fact, &profile->facts)
		if (!strcmp(profile_string(profile, fact->key), key))
			value = profile_string(profile, fact->value);
	return value;
}

struct state_record profile_sampler_state_in(const struct profile *profile, const char *sampler,
					     struct interval interval)
{
	struct state_record found = { .state = STATE_OFF };
	bool any = false;

	vector_for_each(state, &profile->states) {
		if (strcmp(profile_string(profile, state->sampler), sampler) != 0)
			continue;
		if (any && state->time >= interval.to)
			break;
		if (found.state != STATE_ON || state->state == STATE_ON ||
		    state->time <= interval.from)
			found = *state;
		any = true;
	}
	return found;
}

struct state_record profile_sampler_state(const struct profile *profile, const char *sampler)
{
	return profile_sampler_state_in(profile, sampler,
					(struct interval){ LONGEST_RUN, LONGEST_RUN });
}

const struct measure_record *measure_record(const struct measure *measure)
{
	return &measure->record;
}

uint64_t measure_sample_count(const struct measure *measure)
{
	return measure->log.count;
}

uint64_t measure_sampled_until(const struct measure *measure)
{
	return measure->spans.count ? vector_last(&measure->spans)->to : TIME_NEVER;
}

uint64_t measure_time_on(const struct measure *measure, struct interval interval)
{
	uint64_t time = 0;

	vector_for_each(span, &measure->spans)
		time += interval_overlap(*span, interval);
	return time;
}

struct loss_record measure_losses(const struct measure *measure, struct interval interval)
{
	struct loss_record sum = { 0 };

	vector_for_each(loss, &measure->losses) {
		if (interval_contains(interval, loss->time)) {
			sum.lost += loss->lost;
			sum.throttled += loss->throttled;
		}
	}
	return sum;
}

const char *track_label(const struct track *track, const char *key)
{
	array_for_each(label, track->description.labels)
		if (label->key && !strcmp(label->key, key))
			return label->value;
	return "";
}
