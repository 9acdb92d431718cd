"""The arrays that SMO's compiled functions work on."""

from typing import NamedTuple

from svmbench.solvers.kernels import Array

# Places in Block.counts.
SIZE, WIDTH, MOVED, MISSING, STEPS, SLOTS_USED, CLOCK, ROUNDS, REPEATED_WORK, ROOM = range(N_COUNTS := 10)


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
    keeps_bounded: int  # whether the rows of points on a bound are worth memory that is still untouched


class Block(NamedTuple):
    """The working set, and the change that the last round made to it."""

    newest_first: Array  # the SIZE members
    members: Array  # the same in increasing order, padded to WIDTH
    joined: Array  # for each point, the last round in which it was a member
    kernel: Array  # room for the members' kernel matrix
    diagonal: Array
    filled: Array  # which rows of that matrix are there
    moved: Array  # the members that moved; the MISSING, whose rows must be computed, come first
    change: Array
    scratch: Array  # for inner products; each thread has its own
    counts: Array
