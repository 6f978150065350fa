"""SenSeI (Yurochkin and Sun 2021): a network trained against an adversarial auditor.

The auditor moves each row, at little cost under a learned fair metric, to where the network's
output changes most, and the loss penalizes that change. The paper's space is its Table 4.
"""

from __future__ import annotations

import itertools
from importlib import import_module

import numpy as np

from fairexplain.concurrency import ignore_warnings, limit_to_one_thread
from fairexplain.models.families.family import (
    Choice,
    Family,
    Params,
    Range,
    Space,
    Training,
    class_weight,
)
from fairexplain.models.scorers import Network


def load() -> None:
    if FAMILY.is_installed:
        with ignore_warnings():  # inFairness warns of a part of torch that SenSeI does not use
            import_module("fairexplain.models.families.sensei_auditor")
            import_module("inFairness.fairalgo")
        import_module("torch._dynamo")  # which the first optimizer would import


def fit(rows: Training, params: Params, seed: int) -> Network:
    FAMILY.require_installed()
    import torch
    from inFairness.distances import MahalanobisDistances, SquaredEuclideanDistance
    from inFairness.fairalgo import SenSeI
    from sklearn.utils import compute_class_weight

    from fairexplain.models.families.sensei_auditor import ReluAuditor

    distance_x, distance_y = MahalanobisDistances(), SquaredEuclideanDistance()
    distance_x.fit(torch.tensor(rows.fair_metric, dtype=torch.float32))
    distance_y.fit(num_dims=2)
    x, y = torch.from_numpy(rows.x), torch.from_numpy(rows.y.astype(np.int64))
    weights = compute_class_weight(class_weight(params), classes=np.array([False, True]), y=rows.y)
    loss = torch.nn.CrossEntropyLoss(weight=torch.tensor(weights, dtype=torch.float32))
    sizes = [x.shape[1], *[params["n_neurons"]] * params["n_hidden_layers"], 2]

    # The auditor draws from the global generator, so two fits must also take turns.
    with limit_to_one_thread(), torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        layers = [torch.nn.Linear(*pair) for pair in itertools.pairwise(sizes)]
        stack = [module for layer in layers for module in (layer, torch.nn.ReLU())]
        sensei = SenSeI(
            torch.nn.Sequential(*stack[:-1]),
            distance_x,
            distance_y,
            loss,
            rho=params["rho"],
            eps=float(params["eps"]),
            auditor_nsteps=params["auditor_nsteps"],
            auditor_lr=params["auditor_lr"],
        ).train()
        sensei.auditor = ReluAuditor(
            distance_x, distance_y, sensei.auditor_nsteps, sensei.auditor_lr
        )
        optimizer = torch.optim.Adam(sensei.parameters(), lr=params["learning_rate"])
        for _ in range(params["epochs"]):
            for batch in torch.randperm(len(x)).split(params["batch_size"]):
                optimizer.zero_grad()
                sensei(x[batch], y[batch]).loss.backward()
                optimizer.step()

    matrices = [layer.weight.detach().numpy().T for layer in layers]
    biases = [layer.bias.detach().numpy() for layer in layers]
    # The log-odds of a softmax over two outputs is their difference.
    matrices[-1], biases[-1] = np.diff(matrices[-1]), np.diff(biases[-1])
    return Network(tuple(matrices), tuple(biases), "relu")


_PAPER: Space = {
    "n_hidden_layers": Range("Hidden layers", 1, 2, 1),
    "n_neurons": Range("Neurons a layer", 50, 150, 64, log=True),
    "learning_rate": Range("Learning rate", 5e-4, 5e-3, 3e-3, log=True),
    "rho": Range("Fairness penalty", 2.0, 15.0, 5.0, log=True),
    "eps": Range("Auditor's reach", 0.05, 0.2, 0.1, log=True),
    "auditor_nsteps": Range("Auditor's steps", 10, 30, 10),
    "auditor_lr": Range("Auditor's rate", 1e-3, 5e-2, 1e-2, log=True),
    "batch_size": Range("Batch size", 64, 256, 256, log=True),
    "epochs": Range("Epochs", 3, 8, 5),
}

# To cross from one category to another, the auditor's steps times its rate must reach about 1.
# A higher rate gets there in fewer steps, and the steps are most of a trial's time.
_WIDE: Space = {
    **_PAPER,
    "learning_rate": Range("Learning rate", 1e-3, 1e-2, 3e-3, log=True),
    "rho": Range("Fairness penalty", 1.0, 30.0, 5.0, log=True),
    "eps": Range("Auditor's reach", 1e-3, 0.1, 0.01, log=True),
    "auditor_nsteps": Range("Auditor's steps", 5, 15, 10),
    "auditor_lr": Range("Auditor's rate", 0.05, 0.5, 0.2, log=True),
    "batch_size": Range("Batch size", 128, 512, 256, log=True),
    "class_weight": Choice("Class weights", {"balanced": "Balanced", "none": "None"}),
}

FAMILY = Family(
    "SenSeI",
    fit,
    wide=_WIDE,
    paper=_PAPER,
    effort=lambda params: params["epochs"] * params["auditor_nsteps"] / params["batch_size"],
    load=load,
    extra="sensei",
)
