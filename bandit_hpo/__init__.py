"""Bandit algorithms for tuning models and managing electricity demand."""
