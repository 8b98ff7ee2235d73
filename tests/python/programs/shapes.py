"""Every shape of function, each busy for a moment. The comments mark lines for the test."""

import asyncio
import ctypes
import functools
import sys
import threading
import time


def spin(seconds=0.06):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        pass


def traced(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        return function(*arguments)

    return wrapper


class Base:
    def inherited(self):
        spin()


class Shop(Base):
    class Till:
        def count(self):
            spin()

    def __init__(self):
        spin()

    def buy(self):  # def buy
        spin()  # first call

        spin()  # second call
        time.sleep(0.3)  # sleeps

    @staticmethod
    def static():
        spin()

    @classmethod
    def of_class(cls):
        spin()

    @property
    def price(self):
        spin()

    @traced
    def decorated(self):
        spin()

    def __private(self):
        spin()

    def outer(self):
        def inner():
            self.__private()

        inner()


def größe():
    商店()


def 商店():
    𠀀()


def 𠀀():
    spin()


def generator():
    spin()
    yield


def delegating():
    yield from generator()


async def coroutine():
    await asyncio.sleep(0)
    spin()


async def awaiting():
    await coroutine()


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
def compare(left, right):
    spin()
    return 0


def through_c():
    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), 2, 4, compare)


def by_key(item):
    spin()


def through_interpreter():
    sorted([0], key=by_key)


def recurse(depth):
    return recurse(depth - 1) if depth else spin()


def waiter(lock):
    lock.acquire()


def main():
    lock = threading.Lock()
    lock.acquire()
    threading.Thread(target=waiter, args=[lock]).start()
    shop = Shop()
    shop.buy(), shop.static(), shop.of_class(), shop.price, shop.decorated(), shop.outer(), shop.inherited()
    Shop.Till().count()
    größe(), list(delegating()), asyncio.run(awaiting()), through_c(), through_interpreter()
    exec("def nameless(): spin()\nnameless()", {"spin": spin})
    exec("def pathlike(): spin()\npathlike()", {"spin": spin, "__name__": "/home/secret/script"})
    exec("def reserved(): spin()\nreserved()", {"spin": spin, "__name__": "constructor"})
    sys.setrecursionlimit(2000)
    recurse(200)
    lock.release()


def too_deep():
    sys.setrecursionlimit(2000)
    recurse(1500)
