"""What every kind of world has: one seed's dice, a list of what is going to happen, and a count of faults."""

from collections import Counter
from heapq import heappop, heappush
from itertools import count
from random import Random


class Timeline:
    """Its subclass has the clock, `now`."""

    longest_while = 4.5  # as a power of ten, in milliseconds

    def __init__(self, seed):
        self.random = Random(seed)
        self.totals = Counter()
        self.trouble = 1  # what the odds of each fault are multiplied by
        self.coming = []  # a heap
        self._numbers = count()

    def after(self, delay, action, *arguments):
        heappush(self.coming, (self.now + max(delay, 0), self.number(), action, arguments))

    def go_on(self):
        self.now, _, action, arguments = heappop(self.coming)
        action(*arguments)

    def fault(self, name, odds):
        if happens := self.random.random() < odds * self.trouble:
            self.totals[name] += 1
        return happens

    def number(self):
        return next(self._numbers)

    def a_while(self):
        return int(10 ** self.random.uniform(1, self.longest_while))
