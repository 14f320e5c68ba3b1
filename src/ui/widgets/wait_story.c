#include "ui/widgets/wait_story.h"

#include <stdio.h>

#include "base/file.h"
#include "base/wrap.h"
#include "profile/query/code_origin.h"
#include "profile/waits/tables.h"
#include "ui/screens/screens.h"
#include "ui/widgets/text_box.h"

#define LEAST_COLUMN_HEIGHT 6
#define NAME_WIDTH 40
#define SENTENCE_LINES 2
#define MOST_LISTED_FRAMES 200

struct number_text duration_text(uint64_t nanoseconds)
{
	struct number_text buffer;
	double ms = (double)nanoseconds / NS_PER_MS;

	if (nanoseconds >= 10 * NS_PER_SECOND)
		snprintf(buffer.text, sizeof(buffer.text), "%.1f s", clock_seconds(nanoseconds));
	else if (nanoseconds >= NS_PER_SECOND)
		snprintf(buffer.text, sizeof(buffer.text), "%.2f s", clock_seconds(nanoseconds));
	else if (nanoseconds >= NS_PER_MS)
		snprintf(buffer.text, sizeof(buffer.text), "%.*f ms", ms < 10, ms);
	else
		snprintf(buffer.text, sizeof(buffer.text), "%.*f µs", ms < 0.01, ms * 1000);
	return buffer;
}

/*
 * The waiter's or the waker's name, with its number where both have the same. The caller frees it.
 */
static char *party_name(const struct profile *profile, const struct wait_place *place,
			bool is_waker)
{
	const char *waiter = profile_thread_name(profile, place->thread);
	AUTO_FREE char *waker = waker_name(profile, place->key.waker);
	const char *name = is_waker ? waker : waiter;

	if (!waker || strcmp(waiter, waker) != 0)
		return name ? text_copy(name) : NULL;
	return text_format("%s %u", name,
			   is_waker ? waker_tid(profile, place->key.waker) :
				      profile_thread(profile, place->thread)->tid);
}

static void append_object(char **text, const struct profile *profile,
			  const struct wait_place *place, bool with_folder)
{
	enum object_kind kind = profile_object(profile, place->object)->kind;
	const char *name = object_name(profile, place->object);
	const char *call =
		profile_string(profile, profile_context(profile, place->key.context).call);

	if (*call && kind != OBJECT_LOCK)
		text_append(text, " in %s", call);
	if (kind == OBJECT_TIMER)
		return;
	/* "epoll: /run/socket" would repeat the call. */
	if (kind == OBJECT_POLL && *call && strstr(name, ": "))
		name = strstr(name, ": ") + 2;
	if (kind == OBJECT_FILE && !with_folder)
		name = file_base_name(name);
	if (*name)
		text_append(text, " for %s", name);
	else if (kind != OBJECT_OTHER && kind != OBJECT_POLL)
		text_append(text, " for a %s", object_kind_names[kind]);
}

static void append_waker(char **text, const struct profile *profile, const struct wait_place *place)
{
	enum waker_kind kind = profile_waker(profile, place->key.waker)->kind;
	AUTO_FREE char *waker = party_name(profile, place, true);

	if (!waker) {
		if (*profile_fact(profile, FACT_NO_WAKERS))
			text_append(text, "; its waker is not known: %s",
				    profile_fact(profile, FACT_NO_WAKERS));
		return;
	}
	if (kind == WAKER_TIMER)
		text_append(text, ", until its time was up");
	else if (kind != WAKER_INTERRUPT && place->is_for_mutex && place->object != NO_OBJECT)
		text_append(text, ", which %s released", waker);
	else
		text_append(text, ", until %s woke it", waker);
	if (place->waker_function != NO_ID) {
		AUTO_FREE char *function =
			screen_function_name_within(profile, place->waker_function, NAME_WIDTH);

		text_append(text, " in %s", function);
	}
}

/* "request waited 50 ms for cache_mu, which janitor released in refresh_cache". Free it. */
static char *tell(const struct wait_survey *survey, struct wait wait, bool with_folder)
{
	const struct wait_place *place = wait_place(survey, wait.key);
	const char *verb = wait.is_open ? "has waited" : "waited";
	AUTO_FREE char *waiter = party_name(survey->profile, place, false);
	char *text = text_format("%s %s %s%s", waiter, verb, survey->look_period ? "about " : "",
				 duration_text(interval_length(wait.span)).text);

	if (wait.state == OFF_CPU_RUNNABLE)
		text_append(&text, " for a CPU, ready to run");
	else
		append_object(&text, survey->profile, place, with_folder);
	if (wait.is_open)
		text_append(&text, ", and is still waiting");
	else if (wait.state == OFF_CPU_BLOCKED)
		append_waker(&text, survey->profile, place);
	return text;
}

void wait_story_draw_text(const struct app *app, struct rect *area, enum style style,
			  const char *text, int most_lines)
{
	AUTO_TEXT_LIST text_list lines = { 0 };

	wrap_text(text, MAX(area->width - 2, 1), &lines);
	struct rect taken = rect_take_top(area, MIN((int)lines.count, most_lines));

	for (int i = 0; i < taken.height; i++) {
		struct pen pen = canvas_pen(&app->canvas, taken, i);
		bool is_cut = i + 1 == taken.height && (size_t)taken.height < lines.count;

		pen_format(&pen, style, " %s%s", lines.items[i], is_cut ? "…" : "");
	}
}

/* The functions of a stack from the inside out. With `own`, from the one that that calls. */
static id_vector list_functions(const struct profile *profile, uint32_t stack, uint32_t own)
{
	const struct call_tree *tree = profile_tree(profile);
	id_vector functions = { 0 };

	call_tree_for_each_outwards(node, tree, profile_node(profile, stack)) {
		uint32_t function = call_tree_function(tree, node);

		if (functions.count || own == NO_ID || function == own ||
		    call_tree_calling_function(tree, node) == own)
			vector_push(&functions, function);
		if (functions.count == MOST_LISTED_FRAMES)
			break;
	}
	return functions;
}

/* The waiter's or the waker's. */
struct side {
	char *name;
	uint32_t stack, function;
};

static void draw_function(const struct profile *profile, struct pen *pen, uint32_t function,
			  uint32_t own, int width)
{
	AUTO_FREE char *name = screen_function_name_within(profile, function, width);
	enum style style =
		function_origin(profile, function) <= ORIGIN_RUNTIME ? STYLE_DIM : STYLE_PLAIN;

	pen_shortened(pen, function == own ? STYLE_STRONG : style, name, width);
}

static void draw_line(const struct app *app, struct pen pen, struct side side)
{
	AUTO_VECTOR id_vector functions = list_functions(app->profile, side.stack, side.function);

	pen_format(&pen, STYLE_ACCENT, " %s: ", side.name);
	for (size_t i = 0; i < functions.count; i++) {
		int width = MIN(text_width(profile_function_name(app->profile, functions.items[i])),
				NAME_WIDTH / 2);

		if (i && width + text_width(" ←  …") > pen.right - pen.x) {
			pen_text(&pen, STYLE_DIM, " …");
			break;
		}
		pen_text(&pen, STYLE_DIM, i ? " ← " : "");
		draw_function(app->profile, &pen, functions.items[i], side.function, NAME_WIDTH);
	}
}

static void draw_column(const struct app *app, struct rect area, struct side side, const char *role)
{
	AUTO_VECTOR id_vector functions = list_functions(app->profile, side.stack, side.function);
	AUTO_FREE char *title = text_format("%s %s in", side.name, role);
	struct rect inside = canvas_box(&app->canvas, area, title, false);

	for (int i = 0; i < MIN(inside.height, (int)functions.count); i++) {
		struct pen pen = canvas_pen(&app->canvas, inside, i);
		uint32_t binary = profile_function_binary(app->profile, functions.items[i]);

		pen_text(&pen, STYLE_PLAIN, " ");
		draw_function(app->profile, &pen, functions.items[i], side.function,
			      inside.width * 3 / 4);
		pen_fit(&pen, STYLE_DIM, profile_binary_name(app->profile, binary),
			pen.right - pen.x - 1, FIT_RIGHT);
	}
}

void wait_story_draw_stacks(const struct app *app, struct rect area, uint32_t key)
{
	const struct wait_place *place = wait_place(&app->waits, key);
	AUTO_FREE char *thread = party_name(app->profile, place, false);
	AUTO_FREE char *waker = party_name(app->profile, place, true);
	struct side sides[] = { { thread, place->key.stack, place->function },
				{ waker, place->key.waker_stack, place->waker_function } };
	bool is_tall = area.height >= LEAST_COLUMN_HEIGHT;
	int half = (area.width + 1) / 2;

	array_for_each(side, sides) {
		if (side->stack == EMPTY_STACK || !side->name)
			continue;
		if (is_tall)
			draw_column(app, rect_take_left(&area, half), *side,
				    side == sides ? "waits" : "wakes it");
		else
			draw_line(app, canvas_pen(&app->canvas, rect_take_top(&area, 1), 0), *side);
	}
}

void wait_story_draw(const struct app *app, struct rect area, struct wait wait)
{
	AUTO_FREE char *whole = tell(&app->waits, wait, true);
	AUTO_FREE char *brief = tell(&app->waits, wait, false);
	AUTO_TEXT_LIST text_list lines = { 0 };

	/* A long path must not push the waker out of sight. */
	wrap_text(whole, MAX(area.width - 2, 1), &lines);
	wait_story_draw_text(app, &area, STYLE_STRONG, lines.count > SENTENCE_LINES ? brief : whole,
			     SENTENCE_LINES);
	wait_story_draw_stacks(app, area, wait.key);
}

static void append_stack(char **text, const struct profile *profile, const char *label,
			 uint32_t stack)
{
	AUTO_VECTOR id_vector functions = list_functions(profile, stack, NO_ID);

	for (size_t i = 0; i < functions.count; i++) {
		AUTO_FREE char *name = screen_function_name(profile, functions.items[i]);

		text_append(text, "%s\t%s\n", i ? " " : label, name);
	}
}

void wait_story_open(struct app *app, struct wait wait)
{
	const struct wait_place *place = wait_place(&app->waits, wait.key);
	AUTO_FREE char *text = tell(&app->waits, wait, true);
	uint32_t waker = waker_tid(app->profile, place->key.waker);

	text_append(&text, ".\nFrom\t%.6f s\nTID\t%u\n", clock_seconds(wait.span.from),
		    profile_thread(app->profile, place->thread)->tid);
	append_stack(&text, app->profile, "Stack", place->key.stack);
	if (waker)
		text_append(&text, "Waker's TID\t%u\n", waker);
	append_stack(&text, app->profile, "Its stack", place->key.waker_stack);
	text_box_open(app, "Wait", text);
}
