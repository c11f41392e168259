import pandas as pd
import pytest


@pytest.fixture
def runs():
    """Small enough to check by hand. Nobody solves d."""
    rows = [
        ("a", "auto", "sat", 0.001),
        ("b", "auto", "unsat", 2.0),
        ("c", "auto", "sat", 4.0),
        ("d", "auto", "timeout", 10.01),
        ("a", "ortools", "sat", 0.1),
        ("b", "ortools", "unsat", 0.5),
        ("c", "ortools", "timeout", 10.02),
        ("d", "ortools", "memout", 3.0),
    ]
    frame = pd.DataFrame(rows, columns=["instance", "solver", "status", "seconds"])
    return frame.assign(timeout=10.0)


@pytest.fixture
def awkward_names():
    return [
        "<img src=x onerror=document.title=1></script>",
        r"$\frac{a$ & 50% #1_~^",
        "=1+1",
        "_under|score*",
        "[a] {{ 7*7 }}",
        "two\nlines\x1b[0m",
        "Größe -- 'ß'",
    ]
