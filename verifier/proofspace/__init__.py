"""Proof spaces: model checking for any number of threads, with covering by structure embedding.

After Farzan, Kincaid and Podelski, "Proof Spaces for Unbounded Parallelism" (POPL 2015).
"""
