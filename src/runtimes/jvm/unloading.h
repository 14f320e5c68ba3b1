/*
 * Tells when the JVM may have freed classes or compiled methods. Memory is read some time after a
 * sample, and by then another method can lie at the same address, with nothing in it to say since
 * when. So what is first read after such a time does not name the samples from before it.
 */
#pragma once

#include "runtimes/jvm/hotspot.h"

/* Brings `vm->unloading` up to the present. */
void jvm_unloading_poll(struct hotspot *vm);
