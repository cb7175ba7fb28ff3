"""An event simulation of a warehouse: classes, generators, exceptions, dicts, heaps, strings."""

import heapq
import re
import zlib

ORDER = re.compile(r"(\w+)\*(\d+)")


class OutOfStock(Exception):
    pass


class Shelf(object):
    def __init__(self, name):
        self.name, self.count, self.sold = name, 40, 0

    def take(self, count):
        if count > self.count:
            raise OutOfStock(self.name)
        self.count -= count
        self.sold += count

    @property
    def low(self):
        return self.count < 5


def numbers(state):
    while True:
        state = (state * 1103515245 + 12345) % 2147483648
        yield int(state >> 8)


def customer(random, names):
    while True:
        items = [
            "%s*%d" % (names[next(random) % len(names)], 1 + next(random) % 9) for _ in range(1 + next(random) % 4)
        ]
        yield 1 + next(random) % 50, ", ".join(items)


def simulate(events):
    random = numbers(11)
    shelves = {name: Shelf(name) for name in ("part%03d" % i for i in range(200))}
    names = sorted(shelves)
    queue = [(0, i, customer(random, names)) for i in range(64)]
    missed, log = {}, []
    for _ in xrange(events):
        now, number, visitor = heapq.heappop(queue)
        delay, order = next(visitor)
        for name, count in ORDER.findall(order):
            shelf = shelves[name]
            try:
                shelf.take(int(count))
            except OutOfStock:
                missed[name] = missed.get(name, 0) + 1
                shelf.count += 30
            if shelf.low:
                log.append("{0} {1} {2}".format(now, name.upper(), shelf.count))
                shelf.count += 80
        heapq.heappush(queue, (now + delay, number, visitor))
    best = sorted(shelves.values(), key=lambda s: (-s.sold, s.name))[0]
    return "%s %d missed %d log %08x" % (
        best.name,
        best.sold,
        sum(missed.values()),
        zlib.crc32("\n".join(log)) & 0xFFFFFFFF,
    )
