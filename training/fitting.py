"""Fit the network with PyTorch. `predict` mirrors nstar.curves.learned.forecast."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import ndtri
from torch import nn
from torch.nn.functional import softplus

from nstar.curves.learned.forecast import LEAST_SPREAD, OUTPUTS, OVERSHOOT, SPREAD_ROWS, TURN
from nstar.curves.learned.grid import RAMPS, SHAPES
from nstar.curves.learned.network import Network
from training.examples import FUTURE_NODES, FUTURE_U, PAST_NODES


@dataclass(frozen=True)
class Recipe:
    width: int = 128
    steps: int = 2500
    batch: int = 384
    learning_rate: float = 4e-3
    weight_decay: float = 0.1
    dropout: float = 0.0
    regret_weight: float = 0.3
    temperature: float = 0.01
    scale_power: float = 0.5


def _tensor(values):
    return torch.tensor(np.asarray(values), dtype=torch.float32)


NOW = len(PAST_NODES)  # the column of the largest measured size
_NODES = np.concatenate([PAST_NODES, FUTURE_NODES])
_SHAPES = _tensor(SHAPES[:, _NODES])
_RAMPS = _tensor(SHAPES[1 : 1 + len(RAMPS), FUTURE_NODES])
_TURN = _tensor(TURN[FUTURE_NODES])
_U = _tensor(FUTURE_U)
_NODE_WEIGHTS = _tensor(
    [0.2] * NOW + list(np.interp(FUTURE_U, [0, 1.6, 2.2, 3], [0.5, 1.5, 1, 0.4]))
)
# Pinball losses at these levels and at their mirror images. The outer ones weigh more, being small.
_TAILS = _tensor([0.01, 0.05, 0.25])[:, None, None]
_TAIL_WEIGHTS = _tensor([1.0, 2.0, 0.5])[:, None, None]
_TAIL_Z = _tensor(-ndtri(_TAILS.numpy()))


def predict(outputs, batch):
    """The centre's log odds (cases, nodes), and the spreads (rows, cases, nodes)."""
    shift, positive = outputs[:, :1], softplus(outputs[:, 1:])
    falls, rises, spreads = positive.split([len(RAMPS), len(RAMPS), SPREAD_ROWS * len(SHAPES)], 1)
    belief = batch["belief"][:, None]
    shift = shift * batch["level_noise"][:, None] * torch.where(shift < 0, belief, 1)
    future = batch["end"][:, None] + shift + ((1 - belief) * rises - belief * falls) @ _RAMPS
    spreads = spreads.reshape(len(outputs), SPREAD_ROWS, -1).transpose(0, 1) @ _SHAPES
    return torch.cat([batch["past"], future], 1), spreads


def _errors(centre, spread):
    return (1 + OVERSHOOT) * torch.sigmoid(centre + spread) - OVERSHOOT * torch.sigmoid(centre)


def _pinball(centre, spreads, truth):
    below, below_tail, above, above_tail, _ = spreads
    low = _errors(centre, -_TAIL_Z * (below + LEAST_SPREAD + below_tail * _TAIL_Z)) - truth
    high = truth - _errors(centre, _TAIL_Z * (above + LEAST_SPREAD + above_tail * _TAIL_Z))
    tails = low.relu() + high.relu() - _TAILS * (low + high)
    return (torch.sigmoid(centre) - truth).abs() + (_TAIL_WEIGHTS * tails).sum(0)


def _gain_score(centre, spreads, truth):
    """The ranked probability score of the fall from the last measured size, from two paths."""
    centre, truth = centre[:, NOW::2].detach(), truth[:, NOW::2]
    below, below_tail, above, above_tail = spreads[:4, :, NOW::2].detach()
    drift = spreads[4, :, NOW::2]
    now, later = torch.randn(2, 2, len(centre), 1)
    z = (now + drift * later) / (1 + drift * drift).sqrt()
    err = _errors(centre, z * torch.where(z < 0, below - below_tail * z, above + above_tail * z))
    gains, true_gain = err[..., :1] - err, truth[:, :1] - truth
    return (gains - true_gain).abs().mean(0) - (gains[0] - gains[1]).abs() / 2


def _regret(centre, truth, known, temperature):
    """Excess cost of a softened choice of size, for a random largest size and random prices."""
    err, truth, known = torch.sigmoid(centre[:, NOW:]), truth[:, NOW:], known[:, NOW:]
    reach = torch.where(torch.rand(len(err), 1) < 0.8, 2.3, 4.2)
    allowed = known & (reach >= _U)
    allowed[:, 0] = True
    data_cost = torch.exp(_U - (_U * allowed).amax(1, keepdim=True)) + 1e3 * ~allowed
    ratios = 2 * 75 ** ((torch.arange(3)[:, None, None] + torch.rand(3, len(err), 1)) / 3)
    cost, true_cost = data_cost + ratios * err, data_cost + ratios * truth
    scale = temperature * cost.detach().amin(2, keepdim=True).sqrt()
    choice = torch.softmax((-cost / scale - (-cost / scale).amax(2, True)).clamp(min=-30), 2)
    return ((choice * true_cost).sum(2) / true_cost.amin(2) - 1).mean()


def loss(outputs, batch, recipe):
    centre, spreads = predict(outputs, batch)
    known, truth = batch["truth"].isfinite(), batch["truth"].nan_to_num()
    # Between absolute error, which ignores accurate models, and relative error, which they swamp.
    scale = (0.25 / (torch.sigmoid(batch["end"]) + 0.02))[:, None] ** recipe.scale_power
    weights = known * scale * _NODE_WEIGHTS
    accuracy = (_pinball(centre, spreads, truth) * weights).sum() / weights.sum()
    dependence = (_gain_score(centre, spreads, truth) * weights[:, NOW::2]).sum() / weights.sum()
    regret = _regret(centre, truth, known, recipe.temperature)
    return accuracy + dependence + recipe.regret_weight * regret


def fit(examples, recipe: Recipe, seed: int) -> Network:
    torch.manual_seed(seed)
    data = {name: _tensor(values) for name, values in examples.items() if values.dtype.kind == "f"}
    low, high = np.quantile(examples["features"], [0.0005, 0.9995], axis=0)
    held = data["features"].clamp(_tensor(low), _tensor(high))
    mean, sd = held.mean(0), held.std(0).clamp(min=0.1)
    data["features"] = (held - mean) / sd

    layers = [
        nn.Linear(held.shape[1], recipe.width),
        nn.Linear(recipe.width, recipe.width),
        nn.Linear(recipe.width, OUTPUTS),
    ]
    model = nn.Sequential(
        layers[0], nn.ReLU(), layers[1], nn.ReLU(), nn.Dropout(recipe.dropout), layers[2]
    )
    with torch.no_grad():
        layers[2].weight *= 0.1
        layers[2].bias[:] = -3.0
        layers[2].bias[0], layers[2].bias[-len(SHAPES) :] = 0.0, 0.5
    groups = [
        {"params": [layer.weight for layer in layers], "weight_decay": recipe.weight_decay},
        {"params": [layer.bias for layer in layers], "weight_decay": 0.0},
    ]
    optimizer = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, recipe.learning_rate, total_steps=recipe.steps, pct_start=0.1
    )
    for _ in range(recipe.steps):
        rows = torch.randint(len(held), (recipe.batch,))
        batch = {name: values[rows] for name, values in data.items()}
        optimizer.zero_grad()
        loss(model(batch["features"]), batch, recipe).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 0.1)
        optimizer.step()
        schedule.step()

    (w1, b1), (w2, b2), (w3, b3) = ((x.weight.detach().T, x.bias.detach()) for x in layers)
    arrays = [low, high, w1 / sd[:, None], b1 - (mean / sd) @ w1, w2, b2, w3, b3]
    return Network(*(np.ascontiguousarray(np.asarray(a), np.float32) for a in arrays))
