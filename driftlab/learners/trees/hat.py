import math
from typing import NamedTuple

import numpy as np

from driftlab.core.component import parameter
from driftlab.core.schema import Floats, Integers
from driftlab.detectors.adwin import Adwin, AdwinState, create_adwin
from driftlab.detectors.base import ALARM
from driftlab.jit import kernel
from driftlab.learners.core.arrays import extend_rows, zeros
from driftlab.learners.core.protocol import BuildContext, free_capacity_for
from driftlab.learners.core.sampling import poisson_cdf, poisson_count
from driftlab.learners.trees.nodes import FIRST_CHILD
from driftlab.learners.trees.vfdt import Vfdt, VfdtState, clear

# Only so many alternates on one path learn an example, the highest first. That bounds the nodes that it can need.
_MOST_ALTERNATES = 8


class Hat(Vfdt):
    """A Hoeffding tree that grows an alternate for any subtree whose error rises, and keeps the better of the two.

    An ADWIN at every node watches the mistakes made below it. At an alarm an alternate starts from a single leaf.
    Once both have seen enough, the one whose error e is significantly higher is dropped.

    Beyond the paper: leaves are those of the Hoeffding tree, with plain counts. As in MOA, a leaf counts an example
    a Poisson(1) number of times, but at least once, and so splits sooner. An alternate grows no alternates of its
    own until it takes over. At the memory cap, a subtree whose error rises is cut back to a leaf at once.
    """

    title = "Hoeffding adaptive tree"
    formula = (r"|e - e'| > \sqrt{2 e (1 - e) \left(\frac{1}{n} + \frac{1}{n'}\right) \ln \frac{2}{\delta_s}}",)
    citation = "Bifet and Gavaldà (2009), Adaptive learning from evolving data streams, IDA."
    built_on = (Adwin,)

    kind: str = "hat"
    drift_delta: float = parameter(0.002, "δ of the ADWIN at each node.", gt=0, lt=1)
    switch_delta: float = parameter(0.05, "δₛ: the chance allowed of dropping the better subtree.", gt=0, lt=1)
    trial: int = parameter(300, "How much both must have seen to be compared.", unit="examples", ge=1, le=10**9)
    bootstrap: bool = parameter(True, "Whether a leaf counts an example a random number of times, or once.")

    def build(self, context: BuildContext) -> "HatState":
        trees = self.trees(context)
        capacity = len(trees.counters)
        state = HatState(
            trees,
            drift_watch=create_adwin(capacity, self.drift_delta),
            alternate_of=zeros(capacity, dtype=np.int64),
            poisson=poisson_cdf(1.0) if self.bootstrap else np.ones_like(poisson_cdf(1.0)),
            counts_drawn=zeros(context.slots, dtype=np.int64),
            trial=self.trial,
            bound_scale=2 * math.log(2 / self.switch_delta),
        )
        return state._replace(
            tree=trees._replace(max_nodes=max(2, int(self.max_memory * 2**20 // state.memory_bytes(0))))
        )


@kernel.state
class HatState(NamedTuple):
    """A slot's own node only passes examples to the real root, so that the root can be replaced like any child.

    An alternate is an extra last child of its node. No example is sent there, but it is felled with the rest.
    """

    tree: VfdtState
    drift_watch: AdwinState
    """A slot for every node."""
    alternate_of: Integers
    poisson: Floats
    counts_drawn: Integers
    trial: int
    bound_scale: float

    def predict(self, slot: int, x: Floats) -> int:
        return self.tree.predict(slot, x)

    def probabilities(self, slot: int, x: Floats, out: Floats) -> bool:
        return self.tree.probabilities(slot, x, out)

    def step(self, slot: int, x: Floats, y: int, weight: float) -> int:
        nodes = self.tree.nodes
        if not nodes.links[slot, FIRST_CHILD]:
            _plant(self, slot)
        leaf = nodes.descend(slot, x)
        guess = _teach(self, slot, leaf, x, y, weight)
        parent, taught, mistake = slot, 0, 0.0 if guess == y else 1.0
        while parent != leaf:
            node = nodes.child_for(parent, x)
            alarm = self.drift_watch.update(node, mistake) == ALARM
            if (alarm or self.alternate_of[node]) and node != leaf and taught < _MOST_ALTERNATES:
                taught += 1
                if _challenge(self, slot, parent, node, alarm, x, y, weight):
                    break
            parent = node
        return guess

    def learn(self, slot: int, x: Floats, y: int, weight: float) -> None:
        self.step(slot, x, y, weight)

    def reset(self, slot: int) -> None:
        self.tree.reset(slot)
        self.counts_drawn[slot] = 0

    def reseed(self, slot: int, key: np.uint64) -> None:
        self.tree.reseed(slot, key)

    def list_breakpoints(self, slot: int, found: Floats, count: int) -> int:
        return self.tree.list_breakpoints(slot, found, count)

    def stored_count(self, slot: int) -> float:
        return max(self.tree.stored_count(slot) - 1, 1.0)

    def note(self) -> str:
        return self.tree.note()

    def free_capacity(self) -> int:
        return free_capacity_for(self.tree, 2 * _MOST_ALTERNATES + 2)

    def resized(self) -> "HatState":
        tree = self.tree.resized()
        capacity = len(tree.counters)
        watch, alternates = self.drift_watch.with_slots(capacity), extend_rows(self.alternate_of, capacity)
        return self._replace(tree=tree, drift_watch=watch, alternate_of=alternates)

    def memory_bytes(self, slot: int) -> float:
        extra = self.drift_watch.memory_bytes(0) + self.alternate_of.itemsize
        return self.tree.memory_bytes(slot) + extra * int(self.tree.nodes.sizes[slot])


@kernel.noinline
def _plant(hat: HatState, slot: int) -> None:
    nodes = hat.tree.nodes
    root = _sprout(hat, slot, slot)
    nodes.split(slot, slot, 0, math.inf, 0)
    nodes.send_missing(slot, root)


@kernel.noinline
def _sprout(hat: HatState, slot: int, parent: int) -> int:
    """Give a node a new leaf as its last child."""
    leaf = hat.tree.nodes.issue_node(slot)
    hat.tree.nodes.relink(parent, 0, leaf)
    clear(hat.tree, slot, leaf)
    _unwatch(hat, leaf)
    return leaf


@kernel.inlined
def _unwatch(hat: HatState, node: int) -> None:
    hat.drift_watch.reset(node)
    hat.alternate_of[node] = 0


@kernel.noinline
def _teach(hat: HatState, slot: int, leaf: int, x: Floats, y: int, weight: float) -> int:
    count = max(poisson_count(hat.poisson, hat.tree.seeds[slot], hat.counts_drawn[slot]), 1)
    hat.counts_drawn[slot] += 1
    guess = hat.tree.step_at(slot, leaf, x, y, count * weight)
    child = hat.tree.nodes.links[leaf, FIRST_CHILD]
    while child:
        _unwatch(hat, child)
        child = hat.tree.nodes.after(child)
    return guess


@kernel.noinline
def _challenge(hat: HatState, slot: int, parent: int, node: int, alarm: bool, x: Floats, y: int, weight: float) -> bool:
    """Start, teach and judge a node's alternate. True if the subtree that was there is gone."""
    nodes, watch = hat.tree.nodes, hat.drift_watch
    # One change can raise several alarms, which must not keep restarting an alternate.
    if alarm and (not hat.alternate_of[node] or watch.width(hat.alternate_of[node]) > hat.trial):
        if hat.alternate_of[node]:
            _discard(hat, slot, _detach(hat, node))
        if nodes.sizes[slot] + 2 > hat.tree.max_nodes:
            nodes.cut_back(slot, node)
            clear(hat.tree, slot, node)
            _unwatch(hat, node)
            return True
        hat.alternate_of[node] = _sprout(hat, slot, node)

    alternate = below = hat.alternate_of[node]
    leaf = nodes.descend(alternate, x)
    mistake = 0.0 if _teach(hat, slot, leaf, x, y, weight) == y else 1.0
    while True:
        watch.update(below, mistake)
        if below == leaf:
            break
        below = nodes.child_for(below, x)

    if min(watch.width(node), watch.width(alternate)) <= hat.trial:
        return False
    error = watch.estimate(node)
    lead = error - watch.estimate(alternate)
    if lead * lead <= hat.bound_scale * error * (1 - error) * (1 / watch.width(node) + 1 / watch.width(alternate)):
        return False
    _detach(hat, node)
    if lead > 0:
        nodes.relink(parent, node, alternate)
    _discard(hat, slot, node if lead > 0 else alternate)
    return lead > 0


@kernel.inlined
def _detach(hat: HatState, node: int) -> int:
    alternate, hat.alternate_of[node] = hat.alternate_of[node], 0
    hat.tree.nodes.relink(node, alternate, 0)
    return alternate


@kernel.noinline
def _discard(hat: HatState, slot: int, top: int) -> None:
    hat.tree.nodes.cut_back(slot, top)
    hat.tree.nodes.return_node(slot, top)
