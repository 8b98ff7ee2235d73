kept = []


class Cache:
    def fill(self):
        for _ in range(300):
            kept.append(bytearray(100_000))


def scratch():
    for _ in range(900):
        bytearray(100_000)


Cache().fill()
scratch()
# At a normal exit the interpreter would free what is kept.
__import__("os")._exit(0)
