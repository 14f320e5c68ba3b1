/*
 * Other users choose many of the addresses and names that pitop hashes. If they knew the hash, they
 * could choose a million that collide, and a table of those would take hours to fill.
 */
#pragma once

#include <stdint.h>

/* Random in each process. It must not change while any hash table has keys. */
extern uint64_t hash_secret;
