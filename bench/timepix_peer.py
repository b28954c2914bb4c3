"""Prints the hits a second at which tpx3awkward takes a .tpx3 file to clusters."""

import statistics
import sys
import timeit

from tpx3awkward.processing.cluster import cluster_decoded_df
from tpx3awkward.processing.decoding import decode_tpx3_binary
from tpx3awkward.processing.files import raw_as_numpy


def cluster() -> int:
    hits, _ = decode_tpx3_binary(raw_as_numpy(sys.argv[1]))
    cluster_decoded_df(hits, 0.3, 3)  # the window in microseconds and the radius of its own tests
    return len(hits)


count = cluster()  # compiles it too
print(f"{count / statistics.median(timeit.repeat(cluster, number=1, repeat=5)):.3g}")
