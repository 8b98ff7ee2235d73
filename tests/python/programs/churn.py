"""Calls in every way as fast as it can, through code that is freed at once and whose memory is reused.

Each generated function calls only the next in its own round, and carries the round in its name and its
module's. So a stale or half-linked frame shows as a pair that never happened.
"""

import gc
import sys
import threading
import time

SOURCE = """
def a_N():
    for _ in range(20):
        sorted(range(4), key=b_N), sum(c_N()), K_N(), f_N()
        try:
            d_N().send(None)
        except StopIteration:
            pass
        thrown = g_N()
        next(thrown)
        thrown.throw(KeyError)
        thrown.close()
def b_N(item): return item
def c_N(): yield 1; yield 2
async def d_N(): await e_N()
async def e_N(): pass
def f_N(): return b_N(1)
def g_N(): yield from h_N()
def h_N():
    try: yield
    except KeyError: yield
class K_N:
    def __init__(self): b_N(1)
"""


def churn(first, seconds):
    end = time.monotonic() + seconds
    for number in range(first, first + 100000):
        namespace = {"__name__": f"round.n{number}"}
        exec(SOURCE.replace("_N", f"_{number}"), namespace)
        for _ in range(20):
            namespace[f"a_{number}"]()
        namespace.clear()
        gc.collect(0)
        if time.monotonic() > end:
            break


def short_threads(seconds):
    for number in range(10):
        thread = threading.Thread(target=churn, args=[200000 + number * 10000, seconds / 10])
        thread.start()
        thread.join()


other = threading.Thread(target=short_threads, args=[float(sys.argv[1])])
other.start()
churn(100000, float(sys.argv[1]))
other.join()
