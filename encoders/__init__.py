"""CSP, SAT and graph encodings of structure embedding, and their back ends.

An encoding (`sat`, `csp`, `inclusion`, `coloured`) is a pure function from an instance to a model
that can decode its solutions. `backends` run models, and `export` writes them for other solvers.
"""
