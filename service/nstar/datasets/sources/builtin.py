"""The datasets that need no file: scikit-learn's, and two that follow from their rules."""

from itertools import product

import pandas as pd

from nstar.reading.table import Table, table_from_frame
from nstar.schemas.tables import BUILTIN_LABEL, Builtin

_SQUARES = [
    f"{row}-{column}-square"
    for row in ("top", "middle", "bottom")
    for column in ("left", "middle", "right")
]
_LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))
_PARITY_BITS = 7


def load_builtin(name: Builtin) -> Table:
    if name == "tic-tac-toe":
        return table_from_frame(_tic_tac_toe())
    return table_from_frame(_parity() if name == "parity" else _from_scikit_learn(name))


def _from_scikit_learn(name: str) -> pd.DataFrame:
    from sklearn import datasets  # a second to import, which other datasets need not pay

    bunch = getattr(datasets, f"load_{name.replace('-', '_')}")(as_frame=True)
    classes = pd.Categorical(bunch.target_names[bunch.target].astype(str))
    return bunch.data.assign(**{BUILTIN_LABEL: classes})


def _parity() -> pd.DataFrame:
    rows = [
        (*bits, "odd" if bits.count("t") % 2 else "even")
        for bits in product("ft", repeat=_PARITY_BITS)
    ]
    return pd.DataFrame(
        rows, columns=[*(f"bit{i + 1}" for i in range(_PARITY_BITS)), BUILTIN_LABEL]
    )


def _tic_tac_toe() -> pd.DataFrame:
    """Every board at the end of a game that x began. It is positive if x won (Aha, 1991)."""
    rows = []
    boards = {"b" * 9}
    for player in "xoxoxoxox":
        boards = {
            board[:i] + player + board[i + 1 :]
            for board in boards
            for i in range(9)
            if board[i] == "b"
        }
        won = {b for b in boards if any(b[i] == b[j] == b[k] == player for i, j, k in _LINES)}
        rows += [(*board, "positive" if player == "x" else "negative") for board in won]
        boards -= won
    rows += [(*draw, "negative") for draw in boards]
    return pd.DataFrame(sorted(rows), columns=[*_SQUARES, BUILTIN_LABEL])
