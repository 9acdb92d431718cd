"""The arrays that SMO's compiled functions work on."""

from typing import NamedTuple

from svmbench.solvers.kernels import Array

# Places in Block.counts.
SIZE, MOVED, MISSING, STEPS, SLOTS_USED, CLOCK, ROUNDS = range(7)


class Iterate(NamedTuple):
    beta: Array
    gradient: Array  # float64, whatever the kernel's precision
    lower: Array
    upper: Array


class Cache(NamedTuple):
    """Whole rows of the kernel matrix."""

    rows: Array
    slot_of: Array  # for each point; −1 if its row is not here
    owner: Array  # for each slot
    keeps_bounded: bool  # whether to store the row of a point that went straight to a bound


class Block(NamedTuple):
    """The working set, and the change that the last round made to it."""

    members: Array
    joined: Array  # for each point, the last round in which it was a member
    kernel: Array  # room for the members' kernel matrix
    moved: Array  # the members that moved; those whose rows must be computed come first
    change: Array
    counts: Array
