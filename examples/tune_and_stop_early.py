"""Tune a small network on handwritten digits. Yielding each epoch's error lets hopeless trials stop early."""

from sklearn.datasets import load_digits
from sklearn.neural_network import MLPClassifier

from bandit_hpo import Choice, Float, tune

images, digits = load_digits(return_X_y=True)
images /= 16


def train(params):
    network = MLPClassifier(**params, random_state=0)
    for _ in range(12):
        network.partial_fit(images[:600], digits[:600], classes=range(10))
        yield 1 - network.score(images[600:], digits[600:])


space = {
    "learning_rate_init": Float(1e-4, 1, log=True, default=1e-3),
    "alpha": Float(1e-6, 10, log=True, default=1e-4),
    "hidden_layer_sizes": Choice([(16,), (64,), (32, 32)]),
}
print(tune(train, space, n_trials=25, seed=0))
