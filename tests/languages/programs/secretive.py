"""A thread that is named after a connection runs code that came from a URL."""
import threading
import time

SOURCE = """
def fetched():
    while time.thread_time() < 0.4:
        sum(range(1000))
"""

exec(compile(SOURCE, "https://ann:hunter2@example.invalid/code.py", "exec"))
thread = threading.Thread(target=fetched, name="pool postgres://bob:hunter2@db/shop")
thread.start()
thread.join()
