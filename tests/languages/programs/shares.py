"""Spends known shares of CPU time in each kind of function, and prints them by its own clock.

Usage: shares.py SECONDS [wait|long]. With `wait` it says "ready", and then begins at SIGUSR1.
With `long` each function has its turn 200 times in a row.
"""
import asyncio
import functools
import signal
import sys
import time
import zlib

DATA = bytes(range(256)) * 1024
spent = {}


def plain():
    total = 0
    for i in range(60000): total += i * i % 7  # the line of plain


def decorated(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        return function(*arguments)
    return wrapper


class Cart:
    @decorated
    def total(self):
        for i in range(50000): i -= 1

    def __init__(self):
        self.total()


def numbers():
    for _ in range(20):
        for i in range(2500): i -= 1
        yield


async def serve():
    await asyncio.sleep(0)
    for i in range(50000): i -= 1


def run_coroutine():
    for _ in serve().__await__():
        pass


def by_key():
    def weigh(item):
        for i in range(2500): i -= 1
        return item
    sorted(range(20), key=weigh)


def größe():
    zlib.compress(DATA)


def main(seconds):
    parts = {"plain": plain, "Cart.__init__": Cart, "numbers": lambda: list(numbers()),
             "run_coroutine": run_coroutine, "by_key": by_key, "größe": größe}
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for name, part in parts.items():
            start = time.thread_time()
            for _ in range(200 if "long" in sys.argv else 1):
                part()
            spent[name] = spent.get(name, 0) + time.thread_time() - start


if "wait" in sys.argv:
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    print("ready", flush=True)
    signal.sigwait([signal.SIGUSR1])
main(float(sys.argv[1]))
with open("truth.csv", "w", encoding="utf-8") as truth:
    print("function,pct", file=truth)
    for name, seconds in spent.items():
        print(f"{name},{100 * seconds / sum(spent.values())}", file=truth)
