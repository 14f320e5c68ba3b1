"""Runs a script once a profiler has attached, and prints its wall time.

Usage: attached.py SCRIPT FOLDER. It writes its pid to the FIFO `pid` there, and waits on `go`.
"""
import os
import runpy
import sys
import time

with open(sys.argv[2] + "/pid", "w") as fifo:
    print(os.getpid(), file=fifo)
with open(sys.argv[2] + "/go") as fifo:
    fifo.read()
start = time.perf_counter()
runpy.run_path(sys.argv[1])
print(time.perf_counter() - start, flush=True)
os._exit(0)
