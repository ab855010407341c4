import numpy as np


class HillClimb:
    """Take a random step from the best trial."""

    multi_objective = False

    def propose(self, history, request):
        if not len(history):
            return request.uniform(1)[0]
        best = np.nan_to_num(self.recommend(history, request), nan=0.5)
        return request.rng.normal(best, 0.2).clip(request.lower, request.upper)

    def recommend(self, history, request):
        return history.points[history.usable_losses().argmin()]
