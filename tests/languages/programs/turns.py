"""Two functions take short turns, each calling native code of its own, and allocate heavily.

Usage: turns.py SECONDS [fresh]. With `fresh` each turn compiles its function anew and frees it, so
that the next one's code and name get the same addresses.
"""
import sys
import time
import zlib

DATA = bytes(range(256)) * 400
kept = [None] * 1000
SOURCE = """
def {}(turn):
    kept[turn % 1000] = [{{"turn": str(i)}} for i in range(30)]
    zlib.{}(DATA)
"""
SOURCES = [SOURCE.format("uses_crc__", "crc32"), SOURCE.format("uses_adler", "adler32")]


def make(turn):
    names = {}
    exec(SOURCES[turn % 2], globals(), names)
    return names.popitem()[1]


functions = None if sys.argv[2:] else [make(0), make(1)]
end = time.thread_time() + float(sys.argv[1])
turn = 0
while time.thread_time() < end:
    turn += 1
    (functions[turn % 2] if functions else make(turn))(turn)
