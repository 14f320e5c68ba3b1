/*
 * Folded stacks, as flamegraph.pl reads them: "thread;root;...;leaf COUNT". The count is in the
 * measure's unit, so for time it is milliseconds. They are whole, since readers cut off a
 * fraction or skip its line.
 */
#include <inttypes.h>

#include "base/clock.h"
#include "base/tree_index.h"
#include "report/export/formats.h"

/* Stacks as paths of names, so that functions which read alike share a line. */
struct name_node {
	uint32_t parent; /* ROOT_NODE for a thread */
	const char *name;
	uint64_t weight;
};

struct folder {
	const struct profile *profile;
	VECTOR(struct name_node) nodes;
	struct tree_index children; /* by text */
	id_vector text_of_function;
	id_vector path;
	bool is_time;
	/* What rounding took off the lines so far. The next line gets it, so the sum stays true. */
	uint64_t remainder;
};

/* `function` is NO_ID for a thread's node. */
static uint32_t child(struct folder *folder, uint32_t parent, uint32_t text, uint32_t function)
{
	uint32_t id = tree_index_child(&folder->children, parent, text);

	if (id < folder->nodes.count)
		return id;
	const char *name = function == NO_ID ? profile_text(folder->profile, text) :
					       profile_function_name(folder->profile, function);

	vector_push(&folder->nodes, (struct name_node){ parent, name });
	return id;
}

static void add_entry(struct folder *folder, const struct tally_entry *entry)
{
	const struct profile *profile = folder->profile;
	const struct call_tree *tree = profile_tree(profile);
	uint32_t thread_name = name_dimension.key(profile, entry->what.context);
	bool has_thread = !profile_is_foreign(profile) ||
			  strcmp(profile_text(profile, thread_name), ALL_THREADS) != 0;
	uint32_t node = has_thread ? child(folder, ROOT_NODE, thread_name, NO_ID) : ROOT_NODE;

	call_tree_for_each_outwards(call, tree, entry->node)
		vector_push(&folder->path, call_tree_function(tree, call));
	while (folder->path.count) {
		uint32_t function = folder->path.items[--folder->path.count];

		node = child(folder, node, folder->text_of_function.items[function], function);
	}
	folder->nodes.items[node].weight += entry->amount.weight;
}

/* A semicolon would start another frame, and a line that starts with # is a comment. */
static void write_name(const char *name, bool first, FILE *out)
{
	if (!*name || (first && strchr("# ", *name)))
		fputc('_', out);
	while (*name) {
		size_t length = strcspn(name, ";");

		fwrite(name, 1, length, out);
		name += length;
		if (*name && name++)
			fputc(':', out);
	}
}

static void write_line(struct folder *folder, uint32_t leaf, FILE *out)
{
	uint64_t weight = folder->nodes.items[leaf].weight;

	if (folder->is_time) {
		weight += folder->remainder;
		folder->remainder = weight % NS_PER_MS;
		weight /= NS_PER_MS;
	}
	if (!weight)
		return;
	for (uint32_t node = leaf; node != ROOT_NODE; node = folder->nodes.items[node].parent)
		vector_push(&folder->path, node);
	for (bool first = true; folder->path.count; first = false) {
		write_name(folder->nodes.items[folder->path.items[--folder->path.count]].name,
			   first, out);
		fputc(folder->path.count ? ';' : ' ', out);
	}
	fprintf(out, "%" PRIu64 "\n", weight);
}

static void write_folded(const struct export_source *source, FILE *out, UNUSED text_list *notes)
{
	const struct selection *selection = source->selection;
	AUTO_FILTER_MASK struct filter_mask mask =
		filter_mask_make(selection->profile, source->filter);
	struct folder folder = { selection->profile, .is_time = selection->is_time,
				 .remainder = NS_PER_MS / 2 };

	vector_extend(&folder.nodes, 1, 0);
	for (uint32_t id = 0; id < profile_function_count(folder.profile); id++)
		vector_push(&folder.text_of_function,
			    profile_text_id(folder.profile,
					    profile_function(folder.profile, id)->name));
	selection_for_each(entry, selection)
		if (filter_mask_passes(&mask, entry->what))
			add_entry(&folder, entry);
	for (uint32_t node = 0; node < folder.nodes.count; node++)
		if (folder.nodes.items[node].weight)
			write_line(&folder, node, out);
	vector_free(&folder.nodes);
	tree_index_free(&folder.children);
	vector_free(&folder.text_of_function);
	vector_free(&folder.path);
}

const struct export_format folded_format = {
	"folded", "for flamegraph.pl", ".folded", false, write_folded,
};
