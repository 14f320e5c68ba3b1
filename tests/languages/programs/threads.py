"""Threads that hold the GIL, work without it and sleep, many idle ones, and a forked child."""
import gc
import os
import re
import threading
import time
import zlib

DATA = os.urandom(1 << 16)
done = threading.Event()


def repeat(function, seconds=0.3):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        function()


def count():
    for i in range(20000): i -= 1


def squeeze():
    zlib.compress(DATA)


def search():
    re.match("(a+)+b", "a" * 14)


def litter():
    kept = []
    for _ in range(100000):
        kept.append([])


def nap():
    time.sleep(0.01)
    time.sleep(0.4)  # the line that waits


def descend(depth):
    return descend(depth - 1) if depth else repeat(count, 0.1)


def in_child():
    repeat(count, 0.1)


# Starting takes long enough for a profiler to learn of the interpreter.
repeat(gc.collect, 0.15)
child = os.fork()
if not child:
    in_child()
    os._exit(0)
os.waitpid(child, 0)
descend(800)
repeat(litter, 0.2)
go = threading.Event()
threads = [threading.Thread(target=lambda part=part: go.wait() and repeat(part), name=name)
           for part, name in [(count, "the counter of all things"), (search, "sökare"),
                              (squeeze, "squeezer")]]
threads.append(threading.Thread(target=lambda: go.wait() and nap(), name="napper"))
idle = [threading.Thread(target=done.wait) for _ in range(40)]
for thread in threads + idle:
    thread.start()
vars(threads[1])  # gives this one a real dictionary
go.set()
for thread in threads:
    thread.join()
done.set()
