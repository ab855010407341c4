"""Draw the race's regret curves."""

import numpy as np
from matplotlib.figure import Figure

STYLES = {
    "random": ("Random search", "#999999"),
    "tpe": ("TPESampler", "#E69F00"),
    "gp": ("GPSampler", "#009E73"),
    "kernel-ucb": ("KernelUCBSampler", "#0072B2"),
}


def draw(panels, path, columns):
    """`panels` maps a title to its tasks' log regrets. Bands are two standard errors over seeds."""
    rows = -(-len(panels) // columns)
    figure = Figure(figsize=(3.4 * columns, 3 * rows), layout="constrained")
    for position, (title, tasks) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(rows, columns, position, title=title, xlabel="Trials", yscale="log")
        for sampler, (label, colour) in STYLES.items():
            runs = [task[sampler] for task in tasks]
            mean = np.mean([r.mean(axis=0) for r in runs], axis=0)
            error = 2 * np.sqrt(np.sum([r.var(axis=0) / len(r) for r in runs], axis=0)) / len(runs)
            trials = np.arange(1, len(mean) + 1)
            axes.plot(trials, 10**mean, color=colour, label=label)
            axes.fill_between(
                trials, 10 ** (mean - error), 10 ** (mean + error), color=colour, alpha=0.2, lw=0
            )
        axes.set(xlim=(1, trials[-1]), ylim=(None, 3))
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("Regret (lower is better)")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(path, dpi=110)
