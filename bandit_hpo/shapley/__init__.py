"""Shapley values of cooperative games. Arrays in, arrays out."""

from bandit_hpo.shapley.games import Estimate, Game
from bandit_hpo.shapley.shedding import shedding_shares
from bandit_hpo.shapley.values import Method, shapley_values

__all__ = ["Estimate", "Game", "Method", "shapley_values", "shedding_shares"]
