"""The one-inclusion strategy for any small finite class.

A function's labels on the points, taken in the domain's order, are a vertex: the bits of a number, the first point
highest. Two vertices that differ at one point are joined by an edge.
"""

from collections import deque
from collections.abc import Iterable

Orientation = dict[int, set[int]]
"""For each vertex, the heads of the edges that leave it."""


def orient(vertices: Iterable[int], d: int) -> Orientation:
    """Orient every edge, with at most d leaving any vertex. The class's VC dimension must be at most d."""
    graph: Orientation = {vertex: set() for vertex in sorted(vertices)}
    for vertex, heads in graph.items():
        lower = (vertex & ~(1 << bit) for bit in range(vertex.bit_length()))
        heads.update(head for head in lower if head != vertex and head in graph)
    # Reversing a path takes one edge from its start and gives one to its end, so no vertex already passed overflows.
    for vertex, heads in graph.items():
        while len(heads) > d:
            _reverse_path(graph, vertex, d)
    return graph


def predict_label(graph: Orientation, labels: int, query: int) -> int | None:
    """Predict the label of the point whose bit is ``query`` from the other labels. None if no function has those."""
    zero, one = labels & ~query, labels | query
    if zero in graph and one in graph:
        return int(one in graph[zero])
    return 0 if zero in graph else 1 if one in graph else None


def _reverse_path(graph: Orientation, start: int, d: int) -> None:
    """Reverse a shortest path to a vertex that can take one more edge."""
    parents, queue = {start: start}, deque([start])
    while queue:
        tail = queue.popleft()
        for head in sorted(head for head in graph[tail] if head not in parents):
            parents[head] = tail
            queue.append(head)
            if len(graph[head]) < d:
                while head != start:
                    graph[parents[head]].remove(head)
                    graph[head].add(parents[head])
                    head = parents[head]
                return
    raise ValueError(f"the class has a VC dimension above {d}")
