"""Fit the network with PyTorch. `predict` mirrors nstar.curves.learned.forecast."""

from dataclasses import astuple, dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.special import ndtri
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, silu, softplus

from nstar.arrays import Floats
from nstar.curves.learned.forecast import (
    MEAN_WEIGHTS,
    MEAN_Z,
    OUTPUTS,
    OVERSHOOT,
    PIVOT,
    SIGNED,
    SPREAD_ROWS,
)
from nstar.curves.learned.grid import RAMPS, SHAPES
from nstar.curves.learned.network import Network
from training.examples import (
    FUTURE_NODES,
    FUTURE_U,
    PAST_NODES,
    Arrays,
    example_of,
    feature_names,
    stacked,
)
from training.probes import Z, probe_cases

Batch = dict[str, Tensor]


@dataclass(frozen=True)
class Recipe:
    members: int = 6
    width: int = 128
    steps: int = 5000
    batch: int = 512
    learning_rate: float = 8e-3
    weight_decay: float = 0.1
    dropout: float = 0.13
    regret_weight: float = 0.8
    temperature: float = 0.004
    scale_power: float = 0.25
    band_weight: float = 2.5
    band_scale_power: float = 0.55
    bias_weight: float = 2.0
    path_weight: float = 1.0
    verdict_weight: float = 0.04


def _tensor(values: Any) -> Tensor:
    return torch.tensor(np.asarray(values), dtype=torch.float32)


def _tensors(examples: Arrays) -> Batch:
    return {name: _tensor(values) for name, values in examples.items() if values.dtype.kind == "f"}


NOW = len(PAST_NODES)  # the column of the largest measured size
_NODES = np.concatenate([PAST_NODES, FUTURE_NODES])
_SHAPES = _tensor(SHAPES[:, _NODES])
_RAMPS = _tensor(SHAPES[1 : 1 + len(RAMPS), FUTURE_NODES])
_U = _tensor(FUTURE_U)
_NODE_WEIGHTS = _tensor(
    [0.2] * NOW + list(np.interp(FUTURE_U, [0, 1.6, 2.2, 3], [0.5, 1.5, 1.3, 0.8]))
)
# Pinball losses at these levels. The outer ones weigh more, being small.
_LEVELS = _tensor([0.01, 0.05, 0.25, 0.75, 0.95, 0.99])[:, None, None]
_LEVEL_WEIGHTS = _tensor([1.0, 2.0, 0.5, 0.5, 2.0, 1.0])[:, None, None]
_LEVEL_Z = _tensor(ndtri(_LEVELS.numpy()))
_MEAN_Z, _MEAN_WEIGHTS = _tensor([MEAN_Z, MEAN_WEIGHTS])[..., None, None]


class Predicted(NamedTuple):
    """Each is (cases, nodes), but for the log odds of a gain."""

    pivot: Tensor
    scale: Tensor
    spreads: tuple[Tensor, ...]
    gain_odds: Tensor

    def errors(self, z: Tensor) -> Tensor:
        below, below_tail, above, above_tail, _ = self.spreads
        up, down = z.clamp(min=0), z.clamp(max=0)
        spread = up * (above + above_tail * up) + down * (below - below_tail * down)
        rate = (1 + OVERSHOOT) * torch.sigmoid(
            self.pivot + spread
        ) - OVERSHOOT * self.pivot.sigmoid()
        return self.scale * rate

    def median(self) -> Tensor:
        return self.scale * self.pivot.sigmoid()

    def mean(self) -> Tensor:
        return (_MEAN_WEIGHTS * self.errors(_MEAN_Z).clamp(min=0)).sum(0)

    def ahead(self) -> "Predicted":
        """Every other node from the largest measured size on."""
        spreads = tuple(rows[:, NOW::2] for rows in self.spreads)
        return Predicted(self.pivot[:, NOW::2], self.scale[:, NOW::2], spreads, self.gain_odds)


def predict(outputs: Tensor, batch: Batch) -> Predicted:
    plus, minus, spreads = outputs.split([SIGNED, SIGNED, SPREAD_ROWS * len(SHAPES)], 1)
    signed, end, is_bounded = plus - minus, batch["end"][:, None], batch["is_bounded"][:, None]
    future = end + signed[:, :1].tanh() * batch["level_noise"][:, None] + signed[:, 1:-1] @ _RAMPS
    centre = torch.cat([batch["past"], future], 1)
    spreads = spreads.reshape(len(outputs), SPREAD_ROWS, -1).transpose(0, 1) @ _SHAPES
    below, below_tail, above, above_tail, drift = spreads
    least_below, least_above = batch["least_spread"].T[..., None]
    return Predicted(
        PIVOT + is_bounded * (centre - PIVOT),
        ((1 - is_bounded) * (centre - end)).clamp(max=2.7).exp(),
        (below + least_below, below_tail, above + least_above, above_tail, drift),
        signed[:, -1],
    )


def _pinball(predicted: Predicted, truth: Tensor) -> Tensor:
    over = predicted.errors(_LEVEL_Z) - truth
    return (_LEVEL_WEIGHTS * (over.relu() - _LEVELS * over)).sum(0)


def _gain_score(ahead: Predicted, truth: Tensor) -> Tensor:
    """The ranked probability score of the fall from the last measured size, from two paths."""
    drift = ahead.spreads[4]
    now, later = torch.randn(2, 2, len(drift), 1)
    err = ahead.errors((now + drift * later) / (1 + drift * drift).sqrt())
    gains, true_gain = err[..., :1] - err, truth[:, :1] - truth
    return (gains - true_gain).abs().mean(0) - (gains[0] - gains[1]).abs() / 2


def _regret(err: Tensor, truth: Tensor, known: Tensor, temperature: float) -> Tensor:
    """Excess cost of a softened choice of size, for a random largest size and random prices."""
    reach = torch.where(torch.rand(len(err), 1) < 0.8, 2.3, 4.2)
    allowed = known & (reach >= _U)
    allowed[:, 0] = True
    data_cost = torch.exp(_U - (_U * allowed).amax(1, keepdim=True)) + 1e3 * ~allowed
    ratios = 2 * 75 ** ((torch.arange(3)[:, None, None] + torch.rand(3, len(err), 1)) / 3)
    cost, true_cost = data_cost + ratios * err, data_cost + ratios * truth
    scale = temperature * cost.detach().amin(2, keepdim=True).sqrt()
    excess = (cost - cost.detach().amin(2, keepdim=True)) / scale
    choice = torch.softmax(-excess.clamp(max=30), 2)  # the clamp avoids slow subnormal numbers
    return ((choice * true_cost).sum(2) / true_cost.amin(2) - 1).mean()


def loss(outputs: Tensor, batch: Batch, recipe: Recipe) -> Tensor:
    predicted = predict(outputs, batch)
    known, truth = batch["truth"].isfinite(), batch["truth"].nan_to_num()
    # Between absolute error, which ignores accurate models, and relative error, which they swamp.
    # The band leans further toward relative error, so that it is calibrated near zero too.
    level = torch.sigmoid(PIVOT + batch["is_bounded"] * (batch["end"] - PIVOT))[:, None]
    weights = known * _NODE_WEIGHTS * (0.25 / (level + 0.01)) ** recipe.scale_power
    band_weights = known * _NODE_WEIGHTS * (0.25 / (level + 0.0005)) ** recipe.band_scale_power
    miss = ((predicted.median() - truth).abs() * weights).sum()
    mean = predicted.mean()[:, NOW:]
    off = mean - truth[:, NOW:]
    off_gain = (off - off[:, :1]) * known[:, NOW, None]
    bias = (off_gain.square() / (level + 0.05) * weights[:, NOW:]).sum()
    band = (_pinball(predicted, truth) * band_weights).sum()
    paths = (_gain_score(predicted.ahead(), truth[:, NOW::2]) * band_weights[:, NOW::2]).sum()
    regret = _regret(mean, truth[:, NOW:], known[:, NOW:], recipe.temperature)
    is_judged = batch["gains"].isfinite()
    verdict = binary_cross_entropy_with_logits(
        predicted.gain_odds[is_judged], batch["gains"][is_judged]
    )
    accuracy = (
        miss + recipe.bias_weight * bias + recipe.band_weight * band + recipe.path_weight * paths
    )
    return (
        accuracy / weights.sum() + recipe.regret_weight * regret + recipe.verdict_weight * verdict
    )


def fit(examples: Arrays, recipe: Recipe, seed: int) -> Network:
    seeds = range(seed * recipe.members, (seed + 1) * recipe.members)
    members = [_fit_member(examples, recipe, member_seed) for member_seed in seeds]
    low, high, *layers = (np.array(arrays, np.float32) for arrays in zip(*members, strict=True))
    return Network(feature_names(), low[0], high[0], *layers)


def _optimizers(layers: list[nn.Linear], recipe: Recipe) -> list[torch.optim.Optimizer]:
    *hidden, last = (layer.weight for layer in layers)
    others = [
        {"params": [last], "weight_decay": recipe.weight_decay},
        {"params": [layer.bias for layer in layers], "weight_decay": 0.0},
    ]
    return [
        torch.optim.Muon(hidden, weight_decay=recipe.weight_decay, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, fused=True),
    ]


def _fit_member(examples: Arrays, recipe: Recipe, seed: int) -> list[Any]:
    torch.manual_seed(seed)
    data = _tensors(examples)
    low, high = np.quantile(examples["features"], [0.0005, 0.9995], axis=0)
    held = data["features"].clamp(_tensor(low), _tensor(high))
    mean, sd = held.mean(0), held.std(0).clamp(min=0.1)
    data["features"] = (held - mean) / sd

    layers = [
        nn.Linear(held.shape[1], recipe.width),
        nn.Linear(recipe.width, recipe.width),
        nn.Linear(recipe.width, OUTPUTS),
    ]
    activation = nn.Sequential(nn.SiLU(), nn.Dropout(recipe.dropout))
    model = nn.Sequential(layers[0], activation, layers[1], activation, layers[2])
    with torch.no_grad():
        layers[2].weight *= 0.1
        layers[2].bias[:] = -3.0
        layers[2].bias[[0, SIGNED - 1, SIGNED, 2 * SIGNED - 1]] = 0.0
        layers[2].bias[SIGNED + 1 : 2 * SIGNED - 1] = -2.0
        layers[2].bias[-len(SHAPES) :] = 0.5
    optimizers = _optimizers(layers, recipe)
    for step in range(recipe.steps):
        rows = torch.randint(len(held), (recipe.batch,))
        batch = {name: values[rows] for name, values in data.items()}
        model.zero_grad()
        loss(softplus(model(batch["features"])), batch, recipe).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 0.1)
        rate = np.interp(step / recipe.steps, [0, 0.08, 1], [0.05, 1, 0]) * recipe.learning_rate
        for optimizer in optimizers:
            for group in optimizer.param_groups:
                group["lr"] = float(rate)
            optimizer.step()

    (w1, b1), (w2, b2), (w3, b3) = ((x.weight.detach().T, x.bias.detach()) for x in layers)
    w1, b1 = w1 / sd[:, None], b1 - (mean / sd) @ w1
    halved = [w1 / 2, b1[None] / 2, w2 / 2, b2[None] / 2]  # inference computes SiLU of 2x
    return [low, high, *(array.numpy() for array in [*halved, w3, b3[None]])]


def probe_forecasts(network: Network) -> Floats:
    """(probes, rows, future nodes): the mean, the errors at each of Z, and the chance of a gain."""
    batch = _tensors(stacked([example_of(case) for case in probe_cases()]))
    low, high, w1, b1, w2, b2, w3, b3 = map(_tensor, astuple(network)[1:])
    hidden = silu(2 * (silu(2 * (batch["features"].clamp(low, high) @ w1 + b1)) @ w2 + b2))
    predicted = predict(softplus(hidden @ w3 + b3).mean(0), batch)
    mean, median = predicted.mean(), predicted.median()
    rows = [
        mean - (mean - median)[:, NOW, None],
        *predicted.errors(_tensor(Z)[:, None, None]).clamp(min=0),
    ]
    is_bounded, end = batch["is_bounded"][:, None], batch["end"][:, None]
    unit = is_bounded + (1 - is_bounded) * end.exp() / _tensor(PIVOT).sigmoid()
    chance = predicted.gain_odds.sigmoid()[:, None].expand_as(rows[0])
    return np.asarray(
        torch.stack([*(row * unit for row in rows), chance], 1)[..., NOW:], np.float64
    )
