"""Problems that train a real model in each trial, on data sets that ship with scikit-learn."""

import lightgbm as lgb
from sklearn import datasets, metrics
from sklearn.decomposition import PCA
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier


def split(dataset, train_size=0.6):
    inputs, target = getattr(datasets, f"load_{dataset}")(return_X_y=True)
    return train_test_split(
        StandardScaler().fit_transform(inputs), target, train_size=train_size, random_state=0
    )


def lightgbm(dataset):
    train, valid, train_target, valid_target = split(dataset)
    binary = len(set(train_target)) == 2
    score = metrics.log_loss if binary else metrics.root_mean_squared_error

    def objective(trial):
        settings = {
            "learning_rate": trial.suggest_float("learning_rate", 3e-3, 1, log=True),
            "num_leaves": trial.suggest_int("num_leaves", 2, 64, log=True),
            "min_data_in_leaf": trial.suggest_int("min_data_in_leaf", 2, 100, log=True),
            "feature_fraction": trial.suggest_float("feature_fraction", 0.2, 1),
            "bagging_fraction": trial.suggest_float("bagging_fraction", 0.4, 1),
            "lambda_l1": trial.suggest_float("lambda_l1", 1e-6, 10, log=True),
            "lambda_l2": trial.suggest_float("lambda_l2", 1e-6, 100, log=True),
            "extra_trees": trial.suggest_categorical("extra_trees", [False, True]),
        }
        settings |= {"objective": "binary" if binary else "l2", "bagging_freq": 1, "max_bin": 63}
        settings |= {"num_threads": 1, "verbose": -1, "seed": 0}
        model = lgb.train(settings, lgb.Dataset(train, train_target), num_boost_round=60)
        return score(valid_target, model.predict(valid))

    return objective


def svr(dataset):
    train, valid, train_target, valid_target = split(dataset)

    def objective(trial):
        model = SVR(
            kernel=trial.suggest_categorical("kernel", ["rbf", "sigmoid"]),
            C=trial.suggest_float("C", 1e-2, 1e4, log=True),
            gamma=trial.suggest_float("gamma", 1e-5, 10, log=True),
            epsilon=trial.suggest_float("epsilon", 1e-2, 100, log=True),
        )
        return metrics.root_mean_squared_error(valid_target, model.fit(train, train_target).predict(valid))

    return objective


def classifiers(dataset):
    """A choice among three model families, after a shared projection."""
    train, valid, train_target, valid_target = split(dataset, train_size=0.2)
    projection = PCA(svd_solver="full").fit(train)
    train, valid = projection.transform(train), projection.transform(valid)

    def suggest_model(trial):
        family = trial.suggest_categorical("family", ["tree", "svm", "neighbours"])
        if family == "svm":
            penalty = trial.suggest_float("C", 1e-2, 1e3, log=True)
            return SVC(C=penalty, gamma=trial.suggest_float("gamma", 1e-5, 1, log=True))
        if family == "tree":
            return DecisionTreeClassifier(max_depth=trial.suggest_int("depth", 2, 20), random_state=0)
        weights = trial.suggest_categorical("weights", ["uniform", "distance"])
        return KNeighborsClassifier(trial.suggest_int("neighbours", 1, 50, log=True), weights=weights)

    def objective(trial):
        kept = trial.suggest_int("components", 2, train.shape[1])
        model = suggest_model(trial).fit(train[:, :kept], train_target)
        return 1 - model.score(valid[:, :kept], valid_target)

    return objective
