# inner is called only by middle, and that only by outer.
import os
import time


def inner(n):
    for i in range(1000):
        n = (n * 31 + i) % 1000003
    return n


def middle(n):
    return inner(n)


def outer(n):
    return middle(n)


print(f"/tmp/perf-{os.getpid()}.map")
while time.process_time() < 1:
    outer(1)
