"""Memory management of the `bdd` engine, and its relations for non-linear operators."""

import subprocess
import sys

import pytest

from matchembeds.verifier.api import run_engine
from matchembeds.verifier.symbolic import images
from tests.verifier.programs import task_of

FACTORING = """int main() {{
    unsigned a = __VERIFIER_nondet_uint(), b = __VERIFIER_nondet_uint();
    if (a < {bound} && b < {bound}) assert(a * b != {product});
}}"""


@pytest.mark.parametrize(("product", "expected"), [(59 * 61, "unsafe"), (3593, "safe")])
def test_garbage_collection_keeps_the_verdict(product, expected, monkeypatch):
    monkeypatch.setattr(images, "MIN_COLLECTION_NODES", 100)
    assert (
        run_engine(task_of(FACTORING.format(bound=64, product=product)), "bdd").status == expected
    )


@pytest.mark.parametrize("megabytes", [0, 1])
def test_a_full_node_table_is_a_memout(megabytes):
    task = task_of(FACTORING.format(bound=1 << 16, product=7))
    assert run_engine(task, f"bdd:megabytes={megabytes}").status == "memout"


def test_a_product_of_few_large_values_has_a_small_relation():
    source = """int main() {
        unsigned a = __VERIFIER_nondet_bool() ? 123456789 : 987654321;
        unsigned b = __VERIFIER_nondet_bool() ? 0xdeadbeef : 0x12345677;
        assert(a * b != 7);
    }"""
    assert run_engine(task_of(source), "bdd:megabytes=4").status == "safe"


@pytest.mark.parametrize(("address_space", "megabytes"), [(3 << 30, 8192), (-1, 10**9)])
def test_the_node_table_fits_the_available_memory(address_space, megabytes):
    script = f"""if True:
        import resource
        resource.setrlimit(resource.RLIMIT_AS, ({address_space}, {address_space}))
        from matchembeds.verifier.api import run_engine
        from matchembeds.verifier.tasks import EXAMPLES, read_task
        task = read_task(EXAMPLES / "sequential/traffic_light.c")
        print(run_engine(task, "bdd:megabytes={megabytes}").status)
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "safe"
