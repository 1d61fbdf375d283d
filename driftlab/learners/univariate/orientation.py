"""The one-inclusion strategy for any small finite class.

A function's labels on the points, taken in the domain's order, are a vertex: the bits of a number, the first point
highest. Two vertices that differ at one point are joined by an edge.
"""

from collections import deque
from collections.abc import Iterable

Arrows = dict[int, set[int]]
"""For each vertex, the heads of the edges that leave it."""


def orient(vertices: Iterable[int], d: int) -> Arrows:
    """Point every edge one way, with at most d leaving any vertex. The class's VC dimension must be at most d."""
    arrows: Arrows = {vertex: set() for vertex in sorted(vertices)}
    for vertex, heads in arrows.items():
        lower = (vertex & ~(1 << bit) for bit in range(vertex.bit_length()))
        heads.update(head for head in lower if head != vertex and head in arrows)
    # Reversing a path takes one edge from its start and gives one to its end, so no vertex already passed overflows.
    for vertex, heads in arrows.items():
        while len(heads) > d:
            _reverse_path(arrows, vertex, d)
    return arrows


def answer(arrows: Arrows, labels: int, query: int) -> int | None:
    """The label of the point whose bit is ``query``, given the others'. None if no function has those."""
    zero, one = labels & ~query, labels | query
    if zero in arrows and one in arrows:
        return int(one in arrows[zero])
    return 0 if zero in arrows else 1 if one in arrows else None


def _reverse_path(arrows: Arrows, start: int, d: int) -> None:
    """Turn round a shortest path to a vertex that can take one more edge."""
    reached, waiting = {start: start}, deque([start])
    while waiting:
        tail = waiting.popleft()
        for head in sorted(head for head in arrows[tail] if head not in reached):
            reached[head] = tail
            waiting.append(head)
            if len(arrows[head]) < d:
                while head != start:
                    arrows[reached[head]].remove(head)
                    arrows[head].add(reached[head])
                    head = reached[head]
                return
    raise ValueError(f"the class has a VC dimension above {d}")
