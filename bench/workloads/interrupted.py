"""Reads the clock for a second, under 30 different frames, and prints the per cent lost in gaps."""
import time

SHORTEST, LONGEST = 1500, 200000  # in ns; a longer gap is another task's turn


def spin():
    now = time.perf_counter_ns
    start = last = now()
    lost = away = 0
    while last - start < 1000000000:
        gap = now() - last
        last += gap
        if gap > LONGEST:
            away += gap
        elif gap > SHORTEST:
            lost += gap
    print(100 * lost / (last - start - away))


for depth in range(24):
    exec(f"def level_{depth}(): {f'level_{depth - 1}' if depth else 'spin'}()")
globals()["level_23"]()
