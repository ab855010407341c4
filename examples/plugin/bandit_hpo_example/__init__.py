"""Plugins for bandit-hpo. Each has its own module, so that only the network needs torch."""
