"""Third-party solvers. Each picks an encoding and runs the model that it builds."""
