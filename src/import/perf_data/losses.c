#include "import/perf_data/losses.h"

/* Later ones are added to the last. */
#define MOST_HELD 1024

bool perf_data_is_loss(uint32_t type)
{
	return type == PERF_RECORD_LOST || type == PERF_RECORD_LOST_SAMPLES ||
	       type == PERF_RECORD_THROTTLE;
}

static void give(struct event_sink *sink, uint64_t time, struct loss_event loss)
{
	if (loss.lost || loss.throttled)
		sink->accept(sink, &(struct event){ EVENT_LOSS, .time = time, .loss = loss });
}

struct error *perf_data_convert_loss(struct perf_data_losses *losses,
				     const struct perf_data_description *description,
				     const struct perf_data_fields *fields, bool has_time,
				     struct event_sink *sink)
{
	bool has_totals = description->events.items[fields->event].attributes.read_format &
			  PERF_DATA_READ_LOST;
	uint32_t type = fields->header.type;
	struct bytes body = fields->body;

	bytes_u64_if(&body, type == PERF_RECORD_LOST);
	uint64_t lost = bytes_u64_if(&body, type != PERF_RECORD_THROTTLE);

	if (body.overrun)
		return error_new("a record of type %u is too short for its fields", type);
	if (type == PERF_RECORD_LOST_SAMPLES && fields->header.misc & PERF_DATA_LOST_BY_FILTER)
		return NULL;
	if (type == PERF_RECORD_LOST && has_totals) {
		if (losses->in_rings.count < MOST_HELD)
			vector_push(&losses->in_rings,
				    (struct ring_loss){ fields->time, 0, fields->event });
		vector_last(&losses->in_rings)->lost += lost;
	} else if (type == PERF_RECORD_LOST_SAMPLES && has_totals && !has_time) {
		vector_extend(&losses->totals, fields->event + 1, 0);
		losses->totals.items[fields->event] += lost;
	} else {
		give(sink, fields->time,
		     (struct loss_event){ fields->event, lost, type == PERF_RECORD_THROTTLE });
	}
	return NULL;
}

static void spread(const struct perf_data_losses *losses, uint32_t event, uint64_t end_time,
		   struct event_sink *sink)
{
	uint64_t left = losses->totals.items[event], left_in_rings = 0;

	vector_for_each(ring, &losses->in_rings)
		left_in_rings += ring->lost;
	vector_for_each(ring, &losses->in_rings) {
		uint64_t part =
			left_in_rings <= ring->lost ?
				left :
				(uint64_t)((unsigned __int128)left * ring->lost / left_in_rings);

		give(sink, ring->time, (struct loss_event){ event, part });
		left -= part;
		left_in_rings -= ring->lost;
	}
	give(sink, end_time, (struct loss_event){ event, left });
}

void perf_data_losses_finish(struct perf_data_losses *losses,
			     const struct perf_data_description *description, uint64_t end_time,
			     struct event_sink *sink)
{
	for (size_t i = 0; !losses->totals.count && i < losses->in_rings.count; i++) {
		struct ring_loss ring = losses->in_rings.items[i];

		give(sink, ring.time, (struct loss_event){ ring.event, ring.lost });
	}
	for (uint32_t event = 0; event < losses->totals.count; event++) {
		if (!losses->totals.items[event])
			continue;
		if (perf_data_is_dummy(&description->events.items[event].attributes))
			sink->accept(sink, &(struct event){ EVENT_TASKS_LOST, .time = end_time });
		else
			spread(losses, event, end_time, sink);
	}
}

void perf_data_losses_free(struct perf_data_losses *losses)
{
	vector_free(&losses->in_rings);
	vector_free(&losses->totals);
}
