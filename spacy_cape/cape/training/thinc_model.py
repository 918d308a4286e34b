"""CAPE as a Thinc model and loss over PyTorch: what `spacy train` and a GPU run.

The table is not wrapped as a parameter, since Thinc's optimizers would step all its rows for
every batch. The layer's backward pass updates the rows that it used instead.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from thinc.api import Model
from thinc.loss import Loss

from ..._kernels.training import LARGEST_VARIANCE_STEP, VARIANCE_RANGE
from ...errors import require
from ...text.vocabulary import Bags
from ..model.weights import Weights
from ..objectives import objective_of
from ..objectives.base import Objective

# PyTorch is imported only once training starts, so that saved configs load without it.
Tensor = Any


def cape_layer(**settings: Any) -> Model[Bags, Tensor]:
    """Pools sentences into x and S, side by side."""
    attrs = {"settings": settings, "rows": None, "history": None, "rates": (0.0, 0.0)}
    return Model("cape", _forward, dims={"nO": None}, attrs=attrs)


def _forward(model: Model, bags: Bags, is_train: bool) -> tuple[Tensor, Callable]:
    torch = require("torch", "torch")
    rows, dim = model.attrs["rows"], model.get_dim("nO")
    ids, offsets = (torch.as_tensor(array, device=rows.device).long() for array in bags)
    words, places = ids.unique(return_inverse=True)
    used = rows[words].requires_grad_(is_train)
    sums = torch.nn.functional.embedding_bag(places, used, offsets[:-1], mode="sum")
    lengths = offsets.diff()[:, None]
    n = lengths.clamp(min=1)
    pooled = torch.cat([sums[:, :dim] / n, sums[:, dim:] / n**2 + (lengths == 0)], dim=1)

    def backprop(d_pooled: Tensor) -> Bags:
        (gradient,) = torch.autograd.grad(pooled, used, d_pooled)
        means, variances = used.detach()[:, :dim], used.detach()[:, dim:]
        d_means, d_log_variances = gradient[:, :dim], gradient[:, dim:] * variances
        history = model.attrs["history"]
        history[words, 0] += d_means.square().mean(dim=1)
        history[words, 1] += d_log_variances.square().mean(dim=1)
        steps = history.new_tensor(model.attrs["rates"]) / history[words].sqrt()
        change = (steps[:, 1:] * d_log_variances).clamp(
            -LARGEST_VARIANCE_STEP, LARGEST_VARIANCE_STEP
        )
        rows[words, :dim] = means - steps[:, :1] * d_means
        rows[words, dim:] = (variances * (1 - change)).clamp(*VARIANCE_RANGE)
        return bags

    return pooled.detach(), backprop


class ChangePointLoss(Loss):
    """Takes the layer's output. The truth is in the order of the rows, so there is none to pass."""

    def __init__(self, **settings: Any) -> None:
        self.settings = settings
        self._objective = objective_of(settings)

    def __call__(self, guesses: Tensor, truths: None = None) -> tuple[Tensor, float]:
        """The gradient of the batch's summed loss, and the change-point loss a passage."""
        torch = require("torch", "torch")
        objective, pooled = self._objective, guesses.detach().requires_grad_()
        dim = pooled.shape[1] // 2 if objective.variance_a_dimension else pooled.shape[1] - 1
        loss, total = objective.torch_loss(pooled[:, :dim], pooled[:, dim:])
        (gradient,) = torch.autograd.grad(total, pooled)
        return gradient, loss.item() / (len(pooled) // objective.passage_rows)

    def get_grad(self, guesses: Tensor, truths: None = None) -> Tensor:
        return self(guesses)[0]

    def get_loss(self, guesses: Tensor, truths: None = None) -> float:
        return self(guesses)[1]


@dataclass(frozen=True)
class ThincLearner:
    model: Model
    loss: ChangePointLoss
    objective: Objective

    @classmethod
    def of(
        cls, weights: Weights, objective: Objective, device: Any, model: Model | None = None
    ) -> "ThincLearner":
        torch = require("torch", "torch")
        model = model or cape_layer()
        model.set_dim("nO", weights.dim, force=True)
        model.attrs["rows"] = torch.as_tensor(weights.rows, device=device)
        model.attrs["history"] = torch.as_tensor(weights.history, device=device)
        return cls(model, ChangePointLoss(**vars(objective.recipe)), objective)

    def step(self, batch: Bags, pace: float) -> float:
        recipe = self.objective.recipe
        self.model.attrs["rates"] = pace * recipe.rate, pace * recipe.variance_rate
        pooled, backprop = self.model.begin_update(batch)
        gradient, loss = self.loss(pooled)
        backprop(gradient)
        return loss

    def snapshot(self) -> Weights:
        rows, history = (self.model.attrs[name].cpu().numpy() for name in ("rows", "history"))
        return Weights(rows, history, self.objective.recipe.dim)
