"""Where trials run: in the caller, in processes of our own, or on an executor.

Every worker process imports this package, so it imports neither Optuna nor NumPy.
"""
