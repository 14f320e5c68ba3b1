#include "profile/waits/classes.h"

#include "profile/query/code_origin.h"

/* A thread gets its work at the shallowest place that has this part of its open-ended waits... */
#define USUAL_PLACE_PART 10
/* ...or up to so many calls deeper. */
#define SAME_DEPTH 2

/* How the program asked to wait, as the names of the library's functions show. */
enum manner {
	MANNER_UNKNOWN,
	MANNER_SLEEP,
	MANNER_SIGNAL, /* a condition, a queue or a semaphore */
	MANNER_MUTEX,
	MANNER_COUNT
};

struct function_traits {
	bool is_known;
	uint8_t origin, manner;
};

struct reading {
	struct call_node node;
	enum manner manner;
	bool is_own;
};

struct reader {
	const struct profile *profile;
	struct function_traits *functions;
	struct map64 reading_of_stack, path_of_node;
	VECTOR(struct reading) readings;
	VECTOR(struct function_path) paths;
	id_vector climb;			   /* scratch */
	struct map64 first_of_cause[MANNER_COUNT]; /* a place, by its object and system call */
};

static enum manner manner_of(const char *name)
{
	/* The first that matches counts: "pthread_cond_clockwait" has "lock" in it too. */
	static const struct {
		const char *word;
		enum manner manner;
	} words[] = {
		{ "sleep", MANNER_SLEEP },	  { "join", MANNER_SLEEP },
		{ "cond", MANNER_SIGNAL },	  { "queue", MANNER_SIGNAL },
		{ ".wait", MANNER_SIGNAL },	  { "await", MANNER_SIGNAL },
		{ "::wait", MANNER_SIGNAL },	  { "barrier", MANNER_SIGNAL },
		{ "sem_", MANNER_SIGNAL },	  { "semaphore", MANNER_SIGNAL },
		{ "future", MANNER_SIGNAL },	  { "park", MANNER_SIGNAL },
		{ "clock", MANNER_UNKNOWN },	  { "block", MANNER_UNKNOWN },
		{ "lock", MANNER_MUTEX },	  { "mutex", MANNER_MUTEX },
		{ "monitorenter", MANNER_MUTEX }, { "monitor::enter", MANNER_MUTEX },
		{ "take_gil", MANNER_MUTEX },	  { "PyEval_RestoreThread", MANNER_MUTEX },
	};

	array_for_each(known, words)
		if (strcasestr(name, known->word))
			return known->manner;
	return MANNER_UNKNOWN;
}

static struct function_traits traits_of(struct reader *reader, uint32_t function)
{
	const struct profile *profile = reader->profile;
	struct function_traits *traits = &reader->functions[function];

	if (traits->is_known)
		return *traits;
	traits->is_known = true;
	traits->origin = MIN(function_origin(profile, function), ORIGIN_PACKAGE);
	if (profile_binary_kind(profile, profile_function_binary(profile, function)) !=
	    BINARY_KERNEL)
		traits->manner = manner_of(profile_function_name(profile, function));
	return *traits;
}

/* The innermost function of the highest origin, and the manner of the outermost that it calls. */
static struct reading read_path(struct reader *reader, struct call_node leaf)
{
	const struct call_tree *tree = profile_tree(reader->profile);
	struct reading best = { leaf };
	enum code_origin highest = ORIGIN_SYSTEM;
	enum manner manner = MANNER_UNKNOWN;

	call_tree_for_each_outwards(node, tree, leaf) {
		struct function_traits traits = traits_of(reader, call_tree_function(tree, node));

		if (traits.origin > highest) {
			highest = traits.origin;
			best = (struct reading){ node, manner, highest == ORIGIN_PACKAGE };
		}
		if (best.is_own)
			break;
		manner = traits.manner ?: manner;
	}
	if (highest == ORIGIN_SYSTEM)
		best.manner = manner;
	return best;
}

static struct reading read_stack(struct reader *reader, uint32_t stack)
{
	uint32_t at = map64_intern(&reader->reading_of_stack, stack, reader->readings.count);

	if (at == reader->readings.count)
		vector_push(&reader->readings,
			    read_path(reader, profile_node(reader->profile, stack)));
	return reader->readings.items[at];
}

/* Adds the functions of a frame, up to the call. */
static struct function_path path_through(const struct call_tree *tree, struct function_path path,
					 uint32_t call)
{
	uint32_t functions[UINT8_MAX];
	size_t count = 0;

	for (; call != NO_CALL; call = tree->calls.items[call].outer)
		functions[count++] = tree->calls.items[call].function;
	for (path.depth += count; count;)
		path.hash = path_hash_extended(path.hash, functions[--count]);
	return path;
}

/* The paths of the nodes above are kept, since many places share them. */
static struct function_path path_to(struct reader *reader, struct call_node node)
{
	const struct call_tree *tree = profile_tree(reader->profile);
	uint32_t id = node.parent;

	for (; id != ROOT_NODE && map64_get(&reader->path_of_node, id) == NO_ID;
	     id = tree->nodes.items[id].parent)
		vector_push(&reader->climb, id);
	struct function_path path = { 0 };

	if (id != ROOT_NODE)
		path = reader->paths.items[map64_get(&reader->path_of_node, id)];
	while (reader->climb.count) {
		id = reader->climb.items[--reader->climb.count];
		path = path_through(tree, path, tree->nodes.items[id].call);
		map64_set(&reader->path_of_node, id, reader->paths.count);
		vector_push(&reader->paths, path);
	}
	return path_through(tree, path, node.call);
}

static bool is_among(const char *call, const char *starts)
{
	for (const char *start = starts; *start; start += strspn(start, " ")) {
		size_t length = strcspn(start, " ");

		if (!strncmp(call, start, length))
			return true;
		start += length;
	}
	return false;
}

/* Such a wait may be for the thread's next piece of work, or in the middle of one. */
#define OPEN_ENDED WAIT_CLASS_COUNT

static enum wait_class class_by_object(const struct profile *profile, struct wait_place *place,
				       enum manner manner)
{
	enum object_kind kind = profile_object(profile, place->object)->kind;
	const char *name = object_name(profile, place->object);
	const char *call =
		profile_string(profile, profile_context(profile, place->key.context).call);
	bool is_unknown = kind == OBJECT_OTHER && !*name && !*call;

	place->is_for_mutex = kind == OBJECT_LOCK ?
				      manner == MANNER_MUTEX || is_among(call, "flock fcntl") :
				      is_unknown && manner == MANNER_MUTEX;
	if (place->is_for_mutex || is_among(call, "write pwrite send connect"))
		return WAIT_HELD;
	if (kind == OBJECT_TIMER || manner == MANNER_SLEEP || is_among(call, "accept pause rt_sig"))
		return WAIT_IDLE;
	/* A thread is joined by a futex. */
	if (kind == OBJECT_CHILD)
		return is_among(call, "futex") ? WAIT_IDLE : WAIT_INPUT;
	if (kind == OBJECT_FILE)
		return is_among(name, "/dev/tty /dev/pt /dev/input") ? WAIT_IDLE : WAIT_HELD;
	if (kind == OBJECT_OTHER && !is_unknown &&
	    !is_among(call, "read ioctl msgrcv mq_ io_ sem restart futex"))
		return WAIT_HELD;
	return OPEN_ENDED;
}

/* Many places share a cause, and reading its names takes long. */
static void classify_by_cause(struct reader *reader, struct wait_place *places, uint32_t id,
			      enum manner manner)
{
	struct wait_place *place = &places[id];
	uint32_t call = profile_context(reader->profile, place->key.context).call;
	uint32_t first =
		map64_intern(&reader->first_of_cause[manner], map64_pair(place->object, call), id);

	if (first == id) {
		place->class = class_by_object(reader->profile, place, manner);
		return;
	}
	place->class = places[first].class;
	place->is_for_mutex = places[first].is_for_mutex;
}

struct wait_amount *wait_totals_by_place(const struct wait_survey *survey,
					 const wait_amounts *totals)
{
	struct wait_amount *sums = memory_new_array(struct wait_amount, totals->count);
	AUTO_FREE uint32_t *firsts = memory_new_array(uint32_t, totals->count);
	AUTO_MAP64 struct map64 first_keys = { 0 };

	for (uint32_t key = 0; key < totals->count; key++) {
		const struct wait_place *place = wait_place(survey, key);

		firsts[key] = map64_intern(
			&first_keys, path_hash_extended(place->path.hash, place->thread), key);
		wait_amount_add(&sums[firsts[key]], totals->items[key]);
	}
	for (uint32_t key = 0; key < totals->count; key++)
		sums[key] = sums[firsts[key]];
	return sums;
}

/* By thread: how deep the place is where it usually waits for work, or 0. The caller frees it. */
static uint16_t *find_loop_depths(const struct wait_survey *survey, const wait_amounts *totals)
{
	AUTO_FREE struct wait_amount *at_place = wait_totals_by_place(survey, totals);
	AUTO_FREE struct wait_amount *of_thread =
		memory_new_array(struct wait_amount, survey->threads.count);
	uint16_t *depths = memory_new_array(uint16_t, survey->threads.count);

	for (uint32_t key = 0; key < totals->count; key++)
		if (wait_place(survey, key)->class == OPEN_ENDED)
			wait_amount_add(&of_thread[wait_place(survey, key)->thread],
					totals->items[key]);
	for (uint32_t key = 0; key < totals->count; key++) {
		const struct wait_place *place = wait_place(survey, key);
		struct wait_amount all = of_thread[place->thread];
		/*
		 * Where the runtime hands out the work, all of the program's code is within a
		 * piece.
		 */
		uint16_t depth = place->is_own ? place->path.depth : MIN(place->path.depth, 1);
		uint16_t *least = &depths[place->thread];

		if (place->class == OPEN_ENDED && depth && !place->node.truncated &&
		    (at_place[key].count > all.count / USUAL_PLACE_PART ||
		     at_place[key].weight > all.weight / USUAL_PLACE_PART))
			*least = MIN(*least ?: depth, depth);
	}
	return depths;
}

static enum wait_class class_by_depth(const struct profile *profile, const struct wait_place *place,
				      uint16_t loop_depth)
{
	enum object_kind kind = profile_object(profile, place->object)->kind;
	bool timed_out = profile_waker(profile, place->key.waker)->kind == WAKER_TIMER;

	if (place->is_own && loop_depth && place->path.depth > loop_depth + SAME_DEPTH)
		return timed_out ? WAIT_INPUT : WAIT_HELD;
	return kind == OBJECT_SOCKET || kind == OBJECT_PIPE ? WAIT_INPUT : WAIT_IDLE;
}

void wait_classes_find(struct wait_survey *survey, const wait_amounts *totals)
{
	const struct profile *profile = survey->profile;
	const struct call_tree *tree = profile_tree(profile);
	struct reader reader = { profile, memory_new_array(struct function_traits,
							   profile_function_count(profile)) };

	vector_for_each(place, &survey->places) {
		struct reading own = read_stack(&reader, place->key.stack);

		place->node = own.node;
		place->path = path_to(&reader, own.node);
		place->is_own = own.is_own;
		place->function = call_tree_function(tree, own.node);
		place->waker_function =
			call_tree_function(tree, read_stack(&reader, place->key.waker_stack).node);
		classify_by_cause(&reader, survey->places.items, place - survey->places.items,
				  own.manner);
	}
	AUTO_FREE uint16_t *depths = find_loop_depths(survey, totals);

	vector_for_each(place, &survey->places)
		if (place->class == OPEN_ENDED)
			place->class = class_by_depth(profile, place, depths[place->thread]);
	free(reader.functions);
	map64_free(&reader.reading_of_stack);
	map64_free(&reader.path_of_node);
	vector_free(&reader.readings);
	vector_free(&reader.paths);
	vector_free(&reader.climb);
	array_for_each(causes, reader.first_of_cause)
		map64_free(causes);
}
