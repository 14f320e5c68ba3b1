/* A recording with everything that an export can carry. */
#pragma once

/*
 * Writes run.pitop, of one second that began at second 1,000 since 1970. The binary is /opt/app.
 *
 *   0 to 300 ms     thread "front" (1):  main, at app.c:7, > draw, at app.c:20,
 *                                        > blend, inlined, at blend.h:3
 *   300 to 400 ms   thread "back" (2):   main > a;b"c"
 *   400 to 410 ms   thread "back":       [truncated] > lost
 *   a mark at 250 ms; 1,000 kB resident at 100 ms, and 3,000 kB at 500 ms
 *   wait: "back" from 500 to 900 ms in main > nap, and from then on in main > hang
 */
void export_example_save(void);
