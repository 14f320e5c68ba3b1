#include "runtimes/jvm/sites.h"

#include "runtimes/jvm/instructions.h"

static const struct unwind_rule *keep(struct jvm_sites *sites, const struct unwind_rule *rule)
{
	if (rule->kind != RULE_STEP || rule->signal_frame)
		return NULL;
	return intern_get(&sites->rules, intern_bytes(&sites->rules, rule, unwind_rule_size(rule)));
}

static void examine_method(struct jvm_sites *sites, uint64_t address, bool in_call,
			   struct jvm_site *site)
{
	const struct jvm_blob *blob = &sites->blobs->blobs.items[site->blob];
	const struct jvm_pc *pc = jvm_blob_next_pc(sites->blobs, blob, address + !in_call);
	struct unwind_rule rule;

	site->is_safepoint = in_call && pc && blob->code + pc->offset == address;
	if (!site->is_safepoint) {
		const struct jvm_pc *reached =
			jvm_follow_method(sites->code, sites->blobs, blob, address, &rule);

		/* With that option, each row has the scope of all the code since the row before. */
		if (!sites->blobs->vm->flags[JVM_DEBUG_NON_SAFEPOINTS] ||
		    address < blob->frame_complete || !pc)
			pc = reached;
		site->rule = keep(sites, &rule);
	}
	if (pc)
		site->scope = jvm_scope_of_pc(sites->scopes, blob, site->blob, pc);
	if (site->scope == NO_ID)
		site->scope = jvm_scope_of_method(
			sites->scopes, jvm_method_at(sites->scopes->methods, blob->identity.method),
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
