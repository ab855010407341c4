"""Several objectives, and constraints: KernelUCB beside GPSampler and TPE, on textbook problems."""

import numpy as np
from optuna._hypervolume import compute_hypervolume


def unit_floats(trial, count):
    return np.array([trial.suggest_float(f"x{index}", 0, 1) for index in range(count)])


def zdt(shape, count=6):
    def objective(trial):
        x = unit_floats(trial, count)
        distance = 1 + 9 * x[1:].mean()
        return x[0], distance * shape(x[0], x[0] / distance)

    return objective


def dtlz2(trial):
    x = unit_floats(trial, 6)
    radius, (up, around) = 1 + ((x[2:] - 0.35) ** 2).sum(), x[:2] * np.pi / 2
    return radius * np.cos(up) * np.cos(around), radius * np.cos(up) * np.sin(around), radius * np.sin(up)


def constr(trial):
    x, y = trial.suggest_float("x", 0.1, 1), trial.suggest_float("y", 0, 5)
    trial.set_constraint("first", 6 - y - 9 * x)
    trial.set_constraint("second", 1 + y - 9 * x)
    return x, (1 + y) / x


def gramacy(trial):
    x, y = unit_floats(trial, 2)
    trial.set_constraint("wave", 1.5 - x - 2 * y - 0.5 * np.sin(2 * np.pi * (x**2 - 2 * y)))
    trial.set_constraint("disc", x**2 + y**2 - 1.5)
    return x + y


def gardner(trial):
    x, y = 6 * unit_floats(trial, 2)
    trial.set_constraint("islands", np.sin(x) * np.sin(y) + 0.95)
    return np.sin(x) + y


def ball(trial):
    x = unit_floats(trial, 6)
    trial.set_constraint("ball", ((x - 0.6) ** 2).sum() - 0.09)
    return x.sum()


def spring(trial):
    wire, coil = trial.suggest_float("wire", 0.05, 0.2), trial.suggest_float("coil", 0.25, 1.3)
    turns = trial.suggest_float("turns", 2, 15)
    shear = (4 * coil**2 - wire * coil) / (12566 * (coil * wire**3 - wire**4)) + 1 / (5108 * wire**2)
    trial.set_constraint("deflection", 1 - coil**3 * turns / (71785 * wire**4))
    trial.set_constraint("shear", shear - 1)
    trial.set_constraint("surge", 1 - 140.45 * wire / (coil**2 * turns))
    return (turns + 2) * coil * wire**2


# name: (objective, the hypervolume's reference point, or the loss of a study with no feasible trial)
PROBLEMS = {
    "zdt1": (zdt(lambda first, ratio: 1 - ratio**0.5), [1.1, 1.1]),
    "zdt2": (zdt(lambda first, ratio: 1 - ratio**2), [1.1, 1.1]),
    "zdt3": (zdt(lambda first, ratio: 1 - ratio**0.5 - ratio * np.sin(10 * np.pi * first)), [1.1, 1.1]),
    "dtlz2": (dtlz2, [1.1, 1.1, 1.1]),
    "constr": (constr, [1.1, 10.0]),
    "gramacy": (gramacy, [2.0]),
    "gardner": (gardner, [7.0]),
    "ball": (ball, [6.0]),
    "spring": (spring, [1.0]),
}


def score(study, reference):
    """The hypervolume of the feasible trials or, with one objective, the best of their losses."""
    feasible = [t.values for t in study.trials if all(value <= 0 for value in t.constraints.values())]
    inside = np.array([values for values in feasible if np.less(values, reference).all()] + [reference])
    return inside.min() if len(reference) == 1 else compute_hypervolume(inside, np.array(reference))
