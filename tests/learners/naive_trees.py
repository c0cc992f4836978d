"""C4.5 and the Information Network by brute force: raw values, recursion, everything recounted."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.stats import chi2, norm


def entropy(weights):
    """In bits, summed over the cases."""
    weights = np.asarray(weights, float)
    weights = weights[weights > 1e-9]
    return float(-(weights * np.log2(weights / weights.sum())).sum())


@dataclass
class Node:
    counts: np.ndarray
    column: int | None = None
    cut: object = None
    children: dict = field(default_factory=dict)


class NaiveC45:
    def __init__(self, examples, train, min_leaf=2, confidence=0.25, raising=True, prune=True):
        self.x, self.y = examples.features, examples.labels
        self.n_values, self.k = examples.n_values, len(examples.classes)
        self.train, self.min_leaf = train, min_leaf
        self.confidence, self.raising, self.n_raised = confidence, raising, 0
        self.z = norm.isf(confidence)
        cases = train, np.ones(len(train))
        self.root, _ = self.grow(*cases)
        if prune:
            self.prune(self.root, *cases)

    def counts(self, rows, weights):
        return np.bincount(self.y[rows], weights, self.k)

    def branches(self, node, rows):
        cells = self.x[rows, node.column]
        return cells if node.cut is None else np.where(np.isnan(cells), np.nan, cells > node.cut)

    def divide(self, node, rows, weights):
        branches = self.branches(node, rows)
        unknown = np.isnan(branches)
        for branch in np.unique(branches[~unknown]):
            share = weights[branches == branch].sum() / weights[~unknown].sum()
            taken = unknown | (branches == branch)
            yield branch, rows[taken], np.where(unknown, weights * share, weights)[taken]

    def rate(self, column, rows, weights):
        """Gain, gain ratio and threshold; or None."""
        total, known = weights.sum(), ~np.isnan(self.x[rows, column])
        rows, weights, cells = rows[known], weights[known], self.x[rows[known], column]
        values, before = np.unique(cells), entropy(self.counts(rows, weights))

        def gain_of(parts):
            return before - sum(entropy(self.counts(rows[p], weights[p])) for p in parts)

        if self.n_values[column]:
            parts, cut = [cells == value for value in values], None
            if sum(weights[part].sum() > self.min_leaf - 1e-6 for part in parts) < 2:
                return None
            gain = gain_of(parts)
        else:
            least = max(min(0.1 * weights.sum() / self.k, 25), self.min_leaf) - 1e-6
            sides = [(cells <= value, cells > value) for value in values[:-1]]
            sides = [pair for pair in sides if min(weights[p].sum() for p in pair) >= least]
            if not sides:
                return None
            parts = max(sides, key=lambda pair: round(gain_of(pair), 9))
            gain = gain_of(parts) - math.log2(len(sides))
            if gain <= 1e-6 * total:
                return None
            middle = (cells[parts[0]].max() + cells[parts[1]].min()) / 2
            seen = self.x[self.train, column]
            cut = seen[seen <= middle].max()
        split = entropy([*(weights[part].sum() for part in parts), total - weights.sum()])
        return gain / total, gain / split, cut

    def grow(self, rows, weights):
        """The subtree, and its training errors before any collapse."""
        node = Node(self.counts(rows, weights))
        as_leaf = node.counts.sum() - node.counts.max()
        if weights.sum() < 2 * self.min_leaf - 1e-6 or as_leaf < 1e-6:
            return node, as_leaf
        rated = {c: r for c in range(self.x.shape[1]) if (r := self.rate(c, rows, weights))}
        crowded = self.n_values > 0.3 * len(self.train) - 1e-6
        gains = [rated[c][0] for c in rated if crowded.all() or not crowded[c]]
        best = 0
        for column, (gain, ratio, cut) in rated.items():
            if gains and gain >= np.mean(gains) - 1e-3 and ratio > best + 1e-6:
                best, node.column, node.cut = ratio, column, cut
        if not best:
            return node, as_leaf
        grown = {branch: self.grow(*cases) for branch, *cases in self.divide(node, rows, weights)}
        errors = sum(errors for _, errors in grown.values())
        if errors < as_leaf - 1e-3:
            node.children = {branch: child for branch, (child, _) in grown.items()}
        return node, errors

    def bound(self, n, errors):
        if errors < 1:
            faultless = n * (1 - self.confidence ** (1 / n))
            return faultless + errors * (self.bound(n, 1) - faultless)
        if errors + 0.5 >= n:
            return max(n, errors)
        f, z = (errors + 0.5) / n, self.z
        top = f + z**2 / (2 * n) + z * math.sqrt(f / n - f**2 / n + z**2 / (4 * n**2))
        return n * top / (1 + z**2 / n)

    def estimate(self, node, rows, weights):
        if node is None or not node.children:
            return self.bound(weights.sum(), weights.sum() - self.counts(rows, weights).max())
        parts = self.divide(node, rows, weights)
        return sum(self.estimate(node.children.get(branch), *cases) for branch, *cases in parts)

    def prune(self, node, rows, weights):
        node.counts = self.counts(rows, weights)
        if not node.children:
            return
        for branch, *cases in self.divide(node, rows, weights):
            self.prune(node.children.setdefault(branch, Node(None)), *cases)
        last_first = [node.children[branch] for branch in sorted(node.children, reverse=True)]
        top = max(last_first, key=lambda child: round(child.counts.sum(), 6))
        as_leaf, as_is = self.estimate(None, rows, weights), self.estimate(node, rows, weights)
        raised = self.estimate(top, rows, weights) if self.raising else math.inf
        if as_leaf <= min(as_is, raised) + 0.1:
            node.children = {}
        elif raised <= as_is + 0.1:
            self.n_raised += 1
            node.column, node.cut, node.children = top.column, top.cut, top.children
            self.prune(node, rows, weights)

    def size(self, node):
        if not node.children:
            return 1
        branches = self.n_values[node.column] or 2
        return 1 + branches + sum(self.size(child) - 1 for child in node.children.values())

    def probabilities(self, node, row):
        if node.children:
            branch = self.branches(node, [row])[0]
            if np.isnan(branch):
                mix = [c.counts.sum() * self.probabilities(c, row) for c in node.children.values()]
                return sum(mix) / node.counts.sum()
            if branch in node.children:
                return self.probabilities(node.children[branch], row)
        return node.counts / node.counts.sum()


class NaiveNetwork:
    def __init__(self, examples, train, alpha):
        self.x, self.y, self.k = examples.features, examples.labels, len(examples.classes)
        self.critical = chi2.isf(alpha, np.arange(1, 1000))
        self.root, self.size = self.node(train), 1
        layer, unused = [(self.root, train)], list(range(self.x.shape[1]))
        while layer and unused:
            scores = {}
            for column in unused:
                parts = [rows for _, rows in layer]
                if examples.n_values[column]:
                    gains = [self.gain(r, self.branches(column, None, r)) for r in parts]
                    scores[column] = np.array(gains), None
                else:
                    scores[column] = self.cut(column, parts, -math.inf, math.inf)
            column = max(scores, key=lambda c: round(scores[c][0].sum(), 8))
            unused.remove(column)
            gains, cuts = scores[column]
            parents, layer = [part for part, gain in zip(layer, gains, strict=True) if gain], []
            for node, rows in parents:
                node.column, node.cut = column, cuts
                branches = self.branches(column, cuts, rows)
                for branch in np.unique(branches):
                    node.children[branch] = self.node(rows[branches == branch])
                    layer.append((node.children[branch], rows[branches == branch]))
            self.size += len(layer)

    def node(self, rows):
        return Node(np.bincount(self.y[rows], minlength=self.k))

    def branches(self, column, cuts, rows):
        cells = self.x[rows, column]
        return np.where(np.isnan(cells), -1, cells if cuts is None else np.digitize(cells, cuts))

    def gain(self, rows, groups):
        counts = [np.bincount(self.y[rows[groups == group]]) for group in np.unique(groups)]
        g = 2 * math.log(2) * (entropy(np.bincount(self.y[rows])) - sum(map(entropy, counts)))
        degrees = (len(counts) - 1) * (len(set(self.y[rows])) - 1)
        return g if len(rows) and degrees and g > self.critical[degrees - 1] else 0

    def cut(self, column, parts, low, high):
        """Each node's gains from the thresholds kept in [low, high), and those thresholds."""
        x = self.x[:, column]
        inside = [rows[(low <= x[rows]) & (x[rows] < high)] for rows in parts]
        candidates = np.unique(x[np.concatenate(inside)])[1:]
        gains = {t: np.array([self.gain(r, x[r] >= t) for r in inside]) for t in candidates}
        best = max(gains, key=lambda t: round(gains[t].sum(), 8), default=None)
        if best is None or not gains[best].any():
            return np.zeros(len(parts)), []
        below, above = self.cut(column, parts, low, best), self.cut(column, parts, best, high)
        return gains[best] + below[0] + above[0], [*below[1], best, *above[1]]

    def probabilities(self, node, row):
        child = node.children and node.children.get(self.branches(node.column, node.cut, [row])[0])
        return self.probabilities(child, row) if child else node.counts / node.counts.sum()
