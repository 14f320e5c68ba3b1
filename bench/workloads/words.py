"""Work for the interpreter: strings, patterns, dictionaries, sorting, JSON and calls."""
import collections
import json
import random
import re


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


random.seed(1)
total = 0
for _ in range(15):
    text = " ".join(f"{random.randrange(4096):x}-{random.randrange(20)}" for _ in range(40000))
    count = collections.Counter(word.upper() for word in re.findall(r"[0-9a-f]+-\d+", text))
    ranked = sorted(count.items(), key=lambda pair: (-pair[1], pair[0]))
    total += len(json.loads(json.dumps(ranked))) + fibonacci(24)
print(total)
