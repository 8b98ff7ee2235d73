import threading
import time


def by_price(item):
    end = time.monotonic() + 0.3
    while time.monotonic() < end:
        pass
    return item


class Shop:
    def sort(self):
        return sorted([1, 2], key=by_price)


def waiter():
    done.wait()


done = threading.Event()
threading.Thread(target=waiter).start()
Shop().sort()
done.set()
