import subprocess
import sys

SCRIPT = """
import gc
import networkx as nx
from numba.core.dispatcher import Dispatcher
from matchembeds import api, count_embeddings, embed, embeddings

def versions():
    kernels = (k for k in gc.get_objects() if isinstance(k, Dispatcher) and k.signatures)
    return {(k.__name__, len(k.signatures)) for k in kernels if "matchembeds" in k.__module__}

api.load_kernels()
loaded = versions()
dense = nx.gnp_random_graph(30, 0.4, 1), nx.gnp_random_graph(150, 0.4, 2)
sparse = nx.cycle_graph(41), nx.grid_2d_graph(40, 40)
packing = nx.disjoint_union_all([nx.path_graph(2)] * 9), nx.complete_bipartite_graph(8, 300)
for pair in dense, sparse, packing:
    embed(*pair, node_limit=8_000_000, threads=2)
for target in nx.grid_2d_graph(30, 30), nx.gnp_random_graph(60, 0.3, 1), nx.cycle_graph(300_000):
    count_embeddings(nx.cycle_graph(4), target)
    list(embeddings(nx.path_graph(4), target, limit=5))
print(sorted(versions() - loaded))
"""


def test_no_run_is_charged_for_a_kernel_that_loading_missed():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert done.stdout == "[]\n", done.stderr
