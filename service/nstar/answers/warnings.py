"""The warnings that travel with an answer."""

import numpy as np

from nstar.arrays import Floats
from nstar.curves.forecast import Forecast
from nstar.curves.formulas import Fits
from nstar.schemas.base import Notice

NO_CHI_SQUARE = Notice(
    code="no_chi_square",
    message="The chi-square test needs `sd` or `n_test` at three or more of the sizes judged.",
)


def no_fall(b: float, err: Floats | None) -> Notice:
    if b > -1e-9:
        return Notice(
            code="flat_curve",
            message="The curve is flat: the error falls by no more than noise, so nothing shows "
            "that more examples would help. Try another learner or better features.",
        )
    hint = "" if err is None else " If these values are accuracy, give them as `accuracy`."
    return Notice(
        code="rising_curve",
        message="The curve rises: the error grows as examples are added, so nothing shows that "
        f"more would help.{hint}",
    )


def about_points(fits: Fits, falls: bool) -> list[Notice]:
    n, err = fits.observations.n, fits.observations.err
    notices = []
    if not falls:
        notices.append(no_fall(fits.power.params["b"], err))
    elif fits.power.r2 < 0.5 or fits.power.line.slope >= 0:
        notices.append(
            Notice(
                code="poor_fit",
                message="A falling power law explains less than half of the variation in the "
                "points. If they are noisy, average more runs at each size.",
            )
        )
    if np.count_nonzero(err) < len(err):
        notices.append(
            Notice(
                code="zero_error",
                message="An error of 0 means only that the test set was too small to show one. "
                "Fits to log err take it as half of the least error that could have been seen.",
            )
        )
    if len(n) == 2:
        notices.append(
            Notice(
                code="few_points",
                message="Two sizes show a slope but not how it bends. Measure four or more.",
            )
        )
    if n.item(-1) < 2 * n.item(0):
        notices.append(
            Notice(
                code="narrow_range",
                message="The largest size is less than twice the smallest, so noise can pass for "
                "a trend. Measure some smaller sizes too.",
            )
        )
    return notices


def about_sizes(
    forecast: Forecast, measured: tuple[int, int] | None, smallest: int, largest: int
) -> list[Notice]:
    """Doubts about an answer that rests on the error at sizes from `smallest` to `largest`."""
    if measured is None:
        return []
    notices = []
    if largest > forecast.horizon:
        notices.append(
            Notice(
                code="far_extrapolation",
                message=f"{largest:,} examples is {largest / measured[1]:,.0f} times the largest "
                f"size measured. The forecast is untested past {forecast.horizon:,.0f}, so take "
                "this as a rough guide and measure again on the way.",
            )
        )
    if 0 < smallest < measured[0]:
        notices.append(
            Notice(
                code="below_measured",
                message=f"Nothing was measured below {measured[0]:,} examples, so the error at "
                f"{smallest:,} is a guess.",
            )
        )
    return notices
