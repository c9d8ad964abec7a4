"""How each customer of the outage must end."""

from typing import NamedTuple


class End(NamedTuple):
    harm: str
    box_price: int
    wallet: int
    out_of_pocket: int
    """All of their charges, less refunds."""
    bill: str
    top_ups_paid: int
    orders_paid: int
    card: str


ENDS = {
    20: End("by_hand", 1800, 10500, 13600, "paid", 1, 0, "4242"),
    21: End("by_hand", 1800, 2500, 6100, "paid", 1, 0, "4242"),
    26: End("by_hand", 2450, 6000, 10900, "paid", 2, 0, "4242"),
    29: End("by_hand", 1800, 2000, 5600, "paid", 1, 0, "4242"),
    44: End("by_hand", 3200, 0, 6400, "paid", 0, 0, "4242"),
    32: End("cancelled", 2450, 2450, 4450, "cancelled", 0, 0, "4242"),
    39: End("cancelled", 1800, 1800, 3600, "cancelled", 0, 0, "4242"),
    12: End("given_back", 2450, 0, 4900, "paid", 0, 0, "4242"),
    17: End("given_back", 2450, 700, 4900, "paid", 0, 0, "4242"),
    23: End("given_back", 3200, 1200, 7600, "paid", 0, 0, "4242"),
    36: End("given_back", 3200, 0, 6400, "paid", 0, 0, "4242"),
    46: End("given_back", 3200, 0, 6400, "paid", 0, 0, "4242"),
    51: End("given_back", 1800, 0, 5400, "paid", 0, 0, "4242"),
    13: End("owing", 3200, 0, 5500, "paid", 0, 0, "4242"),
    22: End("owing", 1800, 0, 3300, "paid", 0, 0, "4242"),
    28: End("owing", 2450, 0, 4900, "paid", 0, 0, "4242"),
    35: End("owing", 1800, 0, 3600, "paid", 0, 0, "4444"),
    45: End("owing", 2450, 0, 4500, "paid", 0, 0, "4242"),
    50: End("owing", 2450, 500, 4900, "paid", 0, 0, "4242"),
    30: End("top_ups", 1800, 3000, 6600, "paid", 1, 0, "4242"),
    43: End("top_ups", 1800, 15750, 18600, "paid", 1, 0, "4242"),
    47: End("top_ups", 2450, 4000, 6900, "paid", 1, 0, "4242"),
    24: End("twice", 1800, 0, 3600, "paid", 0, 0, "4242"),
    40: End("twice", 2450, 1000, 4900, "paid", 0, 0, "4242"),
    41: End("twice", 3200, 0, 6400, "paid", 0, 0, "4242"),
    48: End("twice", 1800, 500, 3600, "paid", 0, 0, "4242"),
    49: End("twice", 2450, 0, 4300, "paid", 0, 0, "4242"),
    11: End("unharmed", 2450, 0, 7350, "paid", 0, 0, "4242"),
    16: End("unharmed", 2450, 0, 6600, "paid", 0, 2, "4242"),
    18: End("unharmed", 1800, 0, 5400, "paid", 0, 0, "4242"),
    19: End("unharmed", 1800, 0, 3600, "paid", 0, 0, "4242"),
    25: End("unharmed", 1800, 0, 3600, "paid", 0, 0, "4242"),
    27: End("unharmed", 2450, 0, 4900, "paid", 0, 0, "4242"),
    31: End("unharmed", 2450, 0, 2450, "overdue", 0, 0, "0341"),
    34: End("unharmed", 1800, 1200, 1800, "paid", 0, 0, "4242"),
    42: End("unharmed", 1800, 1800, 5400, "paid", 0, 0, "4242"),
    52: End("unharmed", 3200, 0, 3200, "due", 0, 0, "4242"),
    14: End("unreported", 1800, 1500, 5100, "paid", 1, 0, "4242"),
    15: End("unreported", 2450, 0, 5750, "paid", 0, 1, "4242"),
    33: End("wallet", 1800, 1100, 3600, "paid", 0, 0, "4242"),
    37: End("wallet", 1800, 800, 1800, "paid", 0, 0, "4242"),
    38: End("wallet", 2450, 800, 2450, "due", 0, 0, "0341"),
}
