/* Presses from the event devices in /dev/input. Which key it was never leaves evdev.c. */
#pragma once

#include "sampling/input_meter.h"

/* As a back end's open_input. */
struct error *evdev_open(const char *root, struct input_meter **meter);
