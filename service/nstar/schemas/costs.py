"""What examples and errors cost, all in one currency."""

from itertools import pairwise
from typing import Annotated, Literal

from pydantic import Field, field_validator

from nstar.schemas.base import Request
from nstar.schemas.points import MAX_SIZE, Count

MAX_MONEY = 1e15

Money = Annotated[float, Field(ge=0, le=MAX_MONEY)]


class Tier(Request):
    """A price that applies once an order reaches a quantity."""

    from_quantity: int = Field(ge=2, le=MAX_SIZE, description="The first example at this price.")
    per_example: Money = Field(description="The price of one example in this tier.")


class Costs(Request):
    """Total cost = the order's price + err · score_set_size · per_error + nodes · per_node."""

    per_example: Money = Field(description="C_tr: the price of one more labelled example.")
    per_error: Money = Field(description="C_err: the cost of one wrong prediction.")
    score_set_size: float = Field(
        gt=0, le=1e15, description="|S|: how many predictions the model will make in its life."
    )
    setup: Money = Field(0, description="A fixed cost for each order, whatever its size.")
    min_order: Count = Field(1, description="The fewest examples that can be ordered.")
    batch_size: Count = Field(1, description="Orders are whole multiples of this.")
    tiers: list[Tier] = Field(
        default_factory=list,
        max_length=20,
        description="Volume prices. `per_example` applies below the first tier.",
    )
    tier_pricing: Literal["graduated", "all_units"] = Field(
        "graduated",
        description="`graduated`: a tier's price applies to the examples within it. "
        "`all_units`: the highest tier reached prices the whole order.",
    )
    per_node: Money = Field(
        0, description="The cost of each node in the tree. The points then need `model_size`."
    )

    @field_validator("tiers")
    @classmethod
    def _in_order(cls, tiers: list[Tier]) -> list[Tier]:
        tiers = sorted(tiers, key=lambda tier: tier.from_quantity)
        if any(one.from_quantity == other.from_quantity for one, other in pairwise(tiers)):
            raise ValueError("Two tiers start at the same quantity: give each its own")
        return tiers
