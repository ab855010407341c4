"""Which hyper-parameters earned the gain over a support-vector machine's first setting?"""

from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from bandit_hpo import Choice, Float, explain, tune

features, labels = load_wine(return_X_y=True)
space = {
    "standardise": Choice([False, True], default=False),
    "C": Float(1e-2, 1e3, log=True, default=1.0),
    "gamma": Float(1e-5, 1.0, log=True, default=1e-3),
    "shrinking": Choice([False, True], default=True),
}


def accuracy(params):
    scaler = StandardScaler() if params["standardise"] else "passthrough"
    model = SVC(C=params["C"], gamma=params["gamma"], shrinking=params["shrinking"])
    return cross_val_score(make_pipeline(scaler, model), features, labels, cv=3).mean()


result = tune(accuracy, space, n_trials=40, direction="maximize", seed=0)
print(explain(result), end="\n\n")
# The same shares, measured by 16 more runs at most.
print(explain(result, objective=accuracy))
