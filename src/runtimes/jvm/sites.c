#include "runtimes/jvm/sites.h"

#include "runtimes/jvm/instructions.h"
#include "runtimes/jvm/loops.h"

static const struct unwind_rule *keep(struct jvm_sites *sites, const struct unwind_rule *rule)
{
	if (rule->kind != RULE_STEP || rule->signal_frame)
		return NULL;
	return intern_get(&sites->rules, intern_bytes(&sites->rules, rule, unwind_rule_size(rule)));
}

static uint32_t scope_at(struct jvm_sites *sites, uint32_t index, const struct jvm_pc *pc)
{
	return pc ? jvm_scope_of_pc(sites->scopes, &sites->blobs->blobs.items[index], index, pc) :
		    NO_ID;
}

static uint32_t caller_of(const struct jvm_sites *sites, uint32_t scope)
{
	return jvm_scope_get(sites->scopes, scope)->caller;
}

/*
 * `next` is the next scope in order of address. Code gets the scope of the safepoint that it leads
 * to. Where it can also go another way, that inlined method may never run, and so it counts only if
 * the code has also come from there.
 */
static uint32_t scope_between_safepoints(struct jvm_sites *sites, uint32_t index, uint64_t address,
					 const struct jvm_pc *next, struct jvm_onward onward)
{
	const struct jvm_blob *blob = &sites->blobs->blobs.items[index];
	const struct jvm_pc *first = sites->blobs->pcs.items + blob->first_pc;
	const struct jvm_pc *after = next ?: first + blob->pc_count;
	const struct jvm_pc *before = after > first ? after - 1 : NULL;

	/* With that option, each row has the scope of all the code since the row before. */
	if (sites->blobs->vm->flags[JVM_DEBUG_NON_SAFEPOINTS] && next)
		return scope_at(sites, index, next);
	struct jvm_loop loop = jvm_find_loop(sites->code, sites->blobs, blob, address);
	uint32_t ahead = scope_at(sites, index, loop.first ?: onward.scope);

	if (loop.lacks_safepoint)
		return jvm_scope_around(sites->scopes, scope_at(sites, index, before), ahead);
	if (!onward.forks || ahead == NO_ID || caller_of(sites, ahead) == NO_ID)
		return ahead;
	uint32_t around =
		jvm_scope_around(sites->scopes, scope_at(sites, index, loop.last ?: before), ahead);

	/* Within one method, it keeps the line. */
	return around != NO_ID && caller_of(sites, around) == caller_of(sites, ahead) ? ahead :
											around;
}

static void examine_method(struct jvm_sites *sites, uint64_t address, bool in_call,
			   struct jvm_site *site)
{
	const struct jvm_blob *blob = &sites->blobs->blobs.items[site->blob];
	const struct jvm_pc *next = jvm_blob_next_pc(sites->blobs, blob, address + !in_call);
	struct unwind_rule rule;

	site->is_safepoint = in_call && next && blob->code + next->offset == address;
	if (site->is_safepoint) {
		site->scope = scope_at(sites, site->blob, next);
	} else {
		struct jvm_onward onward =
			jvm_follow_method(sites->code, sites->blobs, blob, address, &rule);

		site->rule = keep(sites, &rule);
		if (blob->pc_count && address >= blob->frame_complete)
			site->scope =
				scope_between_safepoints(sites, site->blob, address, next, onward);
	}
	if (site->scope == NO_ID)
		site->scope = jvm_scope_of_method(
			sites->scopes,
			jvm_method_at(sites->scopes->methods, blob->identity.method, blob->found),
			address < blob->frame_complete && blob->pc_count ? 0 : NO_ID);
}

static void examine(struct jvm_sites *sites, uint64_t address, bool in_call, struct jvm_site *site)
{
	const struct jvm_blob *blob = &sites->blobs->blobs.items[site->blob];
	struct unwind_rule rule;

	if (blob->kind == JVM_BLOB_METHOD)
		examine_method(sites, address, in_call, site);
	site->is_possible =
		!in_call || site->is_safepoint || processor_may_follow_call(sites->code, address);
	if (!site->is_possible || blob->kind == JVM_BLOB_METHOD || blob->kind == JVM_BLOB_ADAPTER)
		return;
	processor_rule_from_code(
		sites->code, &(struct code_query){ address - in_call, in_call, .generated = true },
		&rule);
	site->rule = keep(sites, &rule);
}

bool jvm_site_at(struct jvm_sites *sites, uint64_t address, bool in_call, struct jvm_site *site)
{
	uint64_t key = address << 1 | in_call;
	uint32_t index = map64_get(&sites->of_address, key);

	if (index != NO_ID && jvm_blob_has_lasted(sites->blobs, sites->sites.items[index].blob)) {
		*site = sites->sites.items[index];
		return true;
	}
	if (sites->blobs->vm->is_overdrawn)
		return false;
	*site = (struct jvm_site){ jvm_blob_at(sites->blobs, address - in_call), NO_ID };
	if (site->blob == NO_ID)
		return false;
	examine(sites, address, in_call, site);
	if (!jvm_blob_check(sites->blobs, site->blob))
		return false;
	index = map64_intern(&sites->of_address, key, sites->sites.count);
	vector_extend(&sites->sites, (size_t)index + 1, 0);
	sites->sites.items[index] = *site;
	return true;
}

void jvm_sites_clear(struct jvm_sites *sites)
{
	vector_free(&sites->sites);
	map64_free(&sites->of_address);
	intern_free(&sites->rules);
	*sites = (struct jvm_sites){ sites->blobs, sites->scopes, sites->code };
}
