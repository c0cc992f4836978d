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
    members: int = 4
    width: int = 128
    steps: int = 3500
    batch: int = 512
    learning_rate: float = 8e-3
    weight_decay: float = 0.1
    dropout: float = 0.1
    regret_weight: float = 0.8
    temperature: float = 0.004
    scale_power: float = 0.25
    band_weight: float = 1.5
    band_scale_power: float = 0.7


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
    """The centre's log odds (cases, nodes), and each row of spreads in the same shape."""
    counts = [1, 1, len(RAMPS), len(RAMPS), SPREAD_ROWS * len(SHAPES)]
    up, down, falls, rises, spreads = softplus(outputs).split(counts, 1)
    belief, shift = batch["belief"][:, None], (up - down) * batch["level_noise"][:, None]
    future = batch["end"][:, None] + shift + ((1 - belief) * rises - belief * falls) @ _RAMPS
    centre = torch.cat([batch["past"] + (1 - belief) * shift, future], 1)
    spreads = spreads.reshape(len(outputs), SPREAD_ROWS, -1).transpose(0, 1) @ _SHAPES
    below, below_tail, above, above_tail, drift = spreads
    shrinking = ((centre[:, NOW, None] - centre).detach().clamp(max=0) / 2).exp()
    least_below, least_above = LEAST_SPREAD + batch["sampling_spread"].T[..., None] * shrinking
    return centre, (below + least_below, below_tail, above + least_above, above_tail, drift)


def _errors(centre, spread):
    return (1 + OVERSHOOT) * torch.sigmoid(centre + spread) - OVERSHOOT * torch.sigmoid(centre)


def _pinball(centre, spreads, truth):
    below, below_tail, above, above_tail, _ = spreads
    low = _errors(centre, -_TAIL_Z * (below + below_tail * _TAIL_Z)) - truth
    high = truth - _errors(centre, _TAIL_Z * (above + above_tail * _TAIL_Z))
    tails = low.relu() + high.relu() - _TAILS * (low + high)
    return (_TAIL_WEIGHTS * tails).sum(0)


def _gain_score(centre, spreads, truth):
    """The ranked probability score of the fall from the last measured size, from two paths."""
    centre, truth = centre[:, NOW::2].detach(), truth[:, NOW::2]
    below, below_tail, above, above_tail = (rows[:, NOW::2].detach() for rows in spreads[:4])
    drift = spreads[4][:, NOW::2]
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
    excess = (cost - cost.detach().amin(2, keepdim=True)) / scale
    choice = torch.softmax(-excess.clamp(max=30), 2)  # the clamp avoids slow subnormal numbers
    return ((choice * true_cost).sum(2) / true_cost.amin(2) - 1).mean()


def loss(outputs, batch, recipe):
    centre, spreads = predict(outputs, batch)
    known, truth = batch["truth"].isfinite(), batch["truth"].nan_to_num()
    # Between absolute error, which ignores accurate models, and relative error, which they swamp.
    # The band leans further toward relative error, so that it is calibrated near zero too.
    level = torch.sigmoid(batch["end"])[:, None]
    weights = known * _NODE_WEIGHTS * (0.25 / (level + 0.01)) ** recipe.scale_power
    band_weights = known * _NODE_WEIGHTS * (0.25 / (level + 0.0005)) ** recipe.band_scale_power
    miss = ((torch.sigmoid(centre) - truth).abs() * weights).sum()
    band = (_pinball(centre, spreads, truth) * band_weights).sum()
    dependence = (_gain_score(centre, spreads, truth) * band_weights[:, NOW::2]).sum()
    regret = _regret(centre, truth, known, recipe.temperature)
    accuracy = (miss + recipe.band_weight * band + dependence) / weights.sum()
    return accuracy + recipe.regret_weight * regret


def fit(examples, recipe: Recipe, seed: int) -> Network:
    seeds = range(seed * recipe.members, (seed + 1) * recipe.members)
    members = [_fit_member(examples, recipe, member_seed) for member_seed in seeds]
    low, high, *layers = (np.array(arrays, np.float32) for arrays in zip(*members, strict=True))
    return Network(low[0], high[0], *layers)


def _optimizers(layers, recipe):
    *hidden, last = (layer.weight for layer in layers)
    others = [
        {"params": [last], "weight_decay": recipe.weight_decay},
        {"params": [layer.bias for layer in layers], "weight_decay": 0.0},
    ]
    return [
        torch.optim.Muon(hidden, weight_decay=recipe.weight_decay, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, fused=True),
    ]


def _fit_member(examples, recipe, seed):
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
    activation = nn.Sequential(nn.SiLU(), nn.Dropout(recipe.dropout))
    model = nn.Sequential(layers[0], activation, layers[1], activation, layers[2])
    with torch.no_grad():
        layers[2].weight *= 0.1
        layers[2].bias[:] = -3.0
        layers[2].bias[:2], layers[2].bias[-len(SHAPES) :] = 0.0, 0.5
    optimizers = _optimizers(layers, recipe)
    for step in range(recipe.steps):
        rows = torch.randint(len(held), (recipe.batch,))
        batch = {name: values[rows] for name, values in data.items()}
        model.zero_grad()
        loss(model(batch["features"]), batch, recipe).backward()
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
