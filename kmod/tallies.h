/* SPDX-License-Identifier: GPL-2.0 */
/* A table of sums for each CPU, in memory that is set aside at the start. */
#ifndef PITOP_TALLIES_H
#define PITOP_TALLIES_H

#include "pitop_abi.h"

struct pitop_tables;

/* Returns NULL without memory. */
struct pitop_tables *pitop_tables_create(void);

/* Nothing may be adding any more. Takes NULL too. */
void pitop_tables_destroy(struct pitop_tables *tables);

/* Adds to the row with this owner, number and process, in any context but an NMI. */
void pitop_tables_add(struct pitop_tables *tables, const struct pitop_tally *amount);

/* Notes an event that is counted, and whose time will not be known. */
void pitop_tables_add_untimed(struct pitop_tables *tables);

void pitop_tables_stop(struct pitop_tables *tables);

/* Empties a CPU's table into the reader's array. Returns how many rows it had, or an error. */
int pitop_tables_take(struct pitop_tables *tables, unsigned int cpu,
		      struct pitop_tally __user *rows);

void pitop_tables_add_status(struct pitop_tables *tables, struct pitop_status *status);

#endif
