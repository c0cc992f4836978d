"""Numbers as a reader would write them."""


def amount(value: float) -> str:
    """Money, in whatever currency the costs were given."""
    if abs(value) >= 100 or value == round(value):
        return f"{value:,.0f}"
    return f"{value:.2f}" if abs(value) >= 0.1 else f"{value:.2g}"


def rate(err: float) -> str:
    if 0 < err < 1e-5:
        return "under 0.001%"
    return f"{err:.1%}" if err >= 0.01 else f"{100 * err:.2g}%"


def chance(probability: float) -> str:
    """A forecast is never sure enough to say 0% or 100%."""
    if probability < 0.02:
        return "under 2%"
    return "over 98%" if probability > 0.98 else f"about {probability:.0%}"


def share(level: float) -> str:
    return f"{100 * level:g}%"


def examples(count: int, kind: str = "") -> str:
    return f"{count:,} {kind + ' ' if kind else ''}example{'' if count == 1 else 's'}"
