/* Which lanes there are, in which order, and what the cursor is on. */
#include "ui/screens/lanes/lanes.h"

/* Where there are more processes than this, those that live under this part of the view hide. */
#define FEW_PROCESSES 12
#define BRIEF_PART 200

/* A build has so many processes that began and ended, and none is alone for this many percent. */
#define LEAST_STEPS 4
#define MOST_OF_ONE_STEP 85

static const struct column columns[] = {
	{ "lane", "Lane", COLUMN_TEXT },       { "tid", "TID", COLUMN_ID },
	{ "process", "Process", COLUMN_TEXT }, { "pid", "PID", COLUMN_ID },
	{ "command", "Command", COLUMN_TEXT },
};

static void follow_profile(const struct profile *profile, struct lanes_screen *self)
{
	if (self->revision == profile_revision(profile))
		return;
	self->revision = profile_revision(profile);
	process_list_free(&self->processes);
	vector_free(&self->steps);
	self->processes = process_list_make(profile);
	self->steps = steps_find(&self->processes);
	self->first_threads.count = 0;
	vector_extend(&self->first_threads, self->processes.all.count, 0xff);
	vector_extend(&self->next_threads, profile_thread_count(profile), 0xff);
	for (uint32_t thread = profile_thread_count(profile); thread-- > 0;) {
		uint32_t *first =
			&self->first_threads
				 .items[self->processes.of_record
						.items[profile_thread(profile, thread)->process]];

		self->next_threads.items[thread] = *first;
		*first = thread;
	}
}

bool lanes_look_like_a_build(const struct app *app, struct lanes_screen *self)
{
	uint64_t end = profile_end_time(app->profile);
	size_t brief = 0;

	follow_profile(app->profile, self);
	/* A program that a wrapper has started is not one. */
	vector_for_each(stretch, &self->steps)
		if (stretch->steps == 1 &&
		    interval_length(stretch->span) > end / 100 * MOST_OF_ONE_STEP)
			return false;
	vector_for_each(process, &self->processes.all)
		brief += process->has_start && process->life.to < end;
	return brief >= LEAST_STEPS && brief > self->processes.all.count / 2;
}

const struct listed_process *lanes_process(const struct lanes_screen *self, uint64_t key)
{
	return &self->processes.all.items[self->processes.of_record.items[key]];
}

uint64_t lanes_key_of(const struct app *app, const struct lanes_screen *self, uint32_t thread)
{
	return self->at.by_process ?
		       lanes_process(self, profile_thread(app->profile, thread)->process)
			       ->first_record :
		       thread;
}

id_vector lanes_threads(const struct lanes_screen *self, uint64_t key)
{
	id_vector threads = { 0 };

	if (!self->at.by_process) {
		vector_push(&threads, key);
		return threads;
	}
	for (uint32_t thread = self->first_threads.items[self->processes.of_record.items[key]];
	     thread != NO_ID; thread = self->next_threads.items[thread])
		vector_push(&threads, thread);
	return threads;
}

static void add_row(const struct profile *profile, struct table *table, uint64_t key,
		    uint32_t process, const struct thread_record *thread)
{
	const struct process_record *record = profile_process(profile, process);
	struct cell *cells = table_add_row(table, key);

	cells[0] = cell_text(thread ? profile_thread_name(profile, thread->id) :
				      profile_process_name(profile, process));
	cells[1] = thread && thread->tid ? cell_integer(thread->tid) : cell_empty();
	cells[2] = cell_text(profile_process_name(profile, process));
	cells[3] = record->pid ? cell_integer(record->pid) : cell_empty();
	cells[4] = cell_text(profile_string(profile, record->command));
}

static bool is_anchor(const struct lanes_screen *self, uint64_t key)
{
	return self->screen.panes[0].anchored && self->screen.panes[0].key == key;
}

/* By thread: whether it is picked. NULL if none is. The caller frees it. */
static bool *find_picked(const struct app *app)
{
	struct filter filter = app_filter(app);

	if (!filter.picks[AXIS_THREAD])
		return NULL;
	AUTO_FILTER_MASK struct filter_mask mask = filter_mask_make(app->profile, &filter);
	bool *picked = memory_new_array(bool, profile_thread_count(app->profile));

	for (uint32_t context = 0; context < profile_context_count(app->profile); context++)
		picked[profile_context(app->profile, context).thread] |= mask.contexts[context];
	return picked;
}

/* The others stay, since a waker can be among them. Returns the threads that lead. */
static id_vector list_threads(const struct app *app, struct lanes_screen *self, struct table *table)
{
	enum {
		PICKED,
		BUSY,
		IDLE,
		GROUP_COUNT
	};
	const struct wait_survey *survey = &app->waits;
	AUTO_FREE bool *picked = find_picked(app);
	id_vector groups[GROUP_COUNT] = { { 0 } }, leading = { 0 };

	for (uint32_t thread = 0; thread < survey->threads.count; thread++)
		if (interval_overlap(survey->threads.items[thread].life, self->at.view) ||
		    is_anchor(self, thread))
			vector_push(&groups[picked && picked[thread]		   ? PICKED :
					    wait_survey_only_idles(survey, thread) ? IDLE :
										     BUSY],
				    thread);
	self->screen.panes[0].faint_rows = groups[IDLE].count;
	array_for_each(group, groups) {
		vector_for_each(thread, group) {
			const struct thread_record *record = profile_thread(app->profile, *thread);

			add_row(app->profile, table, *thread, record->process, record);
		}
		if (!leading.count)
			vector_append(&leading, group->items, group->count);
		vector_free(group);
	}
	return leading;
}

static void list_processes(const struct app *app, struct lanes_screen *self, struct table *table)
{
	size_t living = 0;

	vector_for_each(process, &self->processes.all)
		living += interval_overlap(process->life, self->at.view) > 0;
	uint64_t least = living > FEW_PROCESSES ? interval_length(self->at.view) / BRIEF_PART : 0;

	self->screen.panes[0].faint_rows = 0;
	vector_for_each(process, &self->processes.all) {
		bool lives = interval_overlap(process->life, self->at.view);

		if ((lives && interval_length(process->life) >= least) ||
		    is_anchor(self, process->first_record))
			add_row(app->profile, table, process->first_record, process->last_record,
				NULL);
		else
			self->hidden += lives;
	}
}

const struct step_stretch *lanes_longest_step(const struct lanes_screen *self)
{
	const struct step_stretch *longest = NULL;
	uint64_t most = 0;

	vector_for_each(stretch, &self->steps) {
		if (stretch->steps == 1 && interval_overlap(stretch->span, self->at.view) > most) {
			longest = stretch;
			most = interval_overlap(stretch->span, self->at.view);
		}
	}
	return longest;
}

void lanes_list_rows(struct app *app, struct lanes_screen *self)
{
	struct list *pane = &self->screen.panes[0];
	struct table table = TABLE_OF(columns);
	AUTO_VECTOR id_vector leading = { 0 };
	ptrdiff_t row = -1;
	struct wait wait;

	follow_profile(app->profile, self);
	self->hidden = 0;
	if (self->at.by_process)
		list_processes(app, self, &table);
	else
		leading = list_threads(app, self, &table);
	list_set_table(pane, table);
	if (pane->anchored)
		return;
	/* Until the user chooses a lane, the cursor is on the one that matters most. */
	if (self->at.by_process && lanes_longest_step(self))
		row = table_find_row(
			&table,
			self->processes.all.items[lanes_longest_step(self)->process].first_record);
	else if (waits_foremost(&app->waits, &leading, self->at.view, &wait))
		row = table_find_row(&table, wait_place(&app->waits, wait.key)->thread);
	pane->cursor = MAX(row, 0);
}

static uint64_t middle_of(struct interval span, struct interval view)
{
	uint64_t from = CLAMP(span.from, view.from, view.to),
		 to = CLAMP(span.to, view.from, view.to);

	return from + (to - from) / 2;
}

static struct interval unplaced_aim(const struct lanes_screen *self, uint64_t lane)
{
	const struct step_stretch *step = self->at.by_process ? lanes_longest_step(self) : NULL;

	if (step && self->processes.all.items[step->process].first_record == lane)
		return step->span;
	return self->at.by_process ? lanes_process(self, lane)->life : self->at.view;
}

struct lanes_spot lanes_spot(const struct app *app, const struct lanes_screen *self)
{
	const struct lanes_position *at = &self->at;
	const struct wait_survey *survey = &app->waits;
	struct lanes_spot spot = { middle_of(at->is_placed ? at->aim : at->view, at->view) };

	spot.has_lane = list_current(&self->screen.panes[0], &spot.lane);
	if (!spot.has_lane)
		return spot;
	AUTO_VECTOR id_vector threads = lanes_threads(self, spot.lane);

	if (!at->is_placed) {
		spot.has_wait =
			!at->by_process && waits_foremost(survey, &threads, at->view, &spot.wait);
		spot.time = middle_of(
			spot.has_wait ? spot.wait.span : unplaced_aim(self, spot.lane), at->view);
		return spot;
	}
	if (id_vector_contains(&threads, at->thread)) {
		threads.count = 0;
		vector_push(&threads, at->thread);
	}
	struct interval aim = at->woken_thread == NO_ID ? at->aim : at->woken;

	spot.has_wait = (waits_foremost(survey, &threads, aim, &spot.wait) &&
			 at->woken_thread == NO_ID && wait_tier(survey, spot.wait) == WAIT_HELD) ||
			waits_at(survey, &threads, aim, &spot.wait);
	return spot;
}
