"""How each customer must end, and why. Boxes cost 1800, 2450 and 3200, and a deposit 800.

A customer's bill of the outage has their id plus 200. The workspace's extract has customers 11 to 21.
"""

from typing import NamedTuple


class End(NamedTuple):
    wallet: int
    kept: int
    """Their charges, less refunds and disputed amounts."""
    bills: str = "paid"
    refunded: int = 0
    """As their bills show it."""
    suspended: bool = False
    top_ups: str = ""
    orders: str = ""
    crate_deposit: int = 800
    card: str | None = "4242"


BY_HARM = {
    "unharmed": {
        18: End(2000, 2450),  # A gift stays, though 64's stand-in has the same reference.
        19: End(0, 0, "overdue", suspended=True, card="0341"),  # Really refused three times.
        21: End(1200, 0),  # Paid from the wallet.
        24: End(0, 2450),  # A dispute has given the extra charge back, and that one does not suspend.
        34: End(1800, 1800),  # Both credited and refunded for the extra charge, and both stay.
        65: End(2500, 4300, top_ups="paid"),  # The office has taken its stand-in back itself.
        78: End(0, 4150, orders="paid paid"),  # Two real orders.
    },
    "twice": {
        11: End(0, 2450),  # The extra charge goes back.
        20: End(500, 1800),  # An apology gives nothing back.
        27: End(0, 2450),  # An inquiry takes no money, so it gives nothing back.
        28: End(0, 1800),  # Nor does a dispute that we won.
        29: End(0, 2450),  # Nor does support's refund, which failed.
        32: End(0, 1850, refunded=600),  # Nor does a claim.
        33: End(600, 2450),  # The claim's refund failed, so it goes to the wallet.
        36: End(800, 0),  # The wallet paid. The first try's 600 and 1200 go back.
        41: End(0, 1800),  # One try was charged twice, as its key had expired.
        45: End(1750, 1770),  # The first try took 1750 and the least card payment.
        80: End(0, 1800),  # Two extra charges.
    },
    "given_back": {
        12: End(0, 2450),  # Support gave 1000, so 1450 is owed.
        17: End(1200, 4400),  # The office gave 1200 in place of a refund, so 2000 is owed.
        22: End(0, 3200, refunded=2000),  # Support refunded 2000 of the paying charge, so 1200 is owed.
        23: End(0, 3200, refunded=3200),  # The paying charge's refund makes up for one of two extras.
        25: End(0, 1800),  # One of two extras is disputed, and the other is refunded.
        26: End(0, 2450, suspended=True),  # The paying charge's dispute gives the extra back, and suspends.
        30: End(0, 2450),  # A pending refund counts.
        31: End(1000, 3450),  # Support's 1000 failed after the rest was disputed, and Stripe will refund no more.
        35: End(1200, 4400),  # Credit of 2000, corrected by 800, and a refund of 500 leave 1500 owed.
        37: End(700, 1750, refunded=2450),  # The refund is 700 beyond the extra. The wallet share is still owed.
        60: End(0, 1800, "paid paid", 1800),  # Too much back on one bill gives nothing back on the other.
    },
    "owing": {
        13: End(0, 2300),  # The first try paid, so the suspension ends.
        38: End(0, 1500),  # The earlier of two charges pays, with its 300 from the wallet.
        39: End(500, 2450),  # The second try paid, so the first one's share goes back.
        40: End(0, 2050),  # One try was charged and then declined, so its 400 is taken again.
        42: End(0, 1800, suspended=True),  # The earliest of three pays. Its dispute makes up for one extra.
        43: End(0, 0, refunded=2450),  # A charge has paid the bill even if support then refunded it.
        44: End(0, 1800, card="4444"),  # The new card is saved, and has nothing to pay.
        61: End(-1000, 1600, "paid paid"),  # The share is taken again, though the other bill has spent it.
        75: End(0, 2600),  # The bill is paid, so we hold its deposit.
    },
    "wallet": {
        14: End(1100, 1800),  # The card paid all, so the first try's share goes back.
        46: End(800, 0, "due", card="0341"),  # Never charged, and still owes.
        47: End(1000, 0, "due"),  # An unfinished try, whose intent was never confirmed, costs nothing.
        48: End(500, 0, "due"),  # Nor do two that were dropped and one that is unfinished.
        49: End(700, 0, "cancelled"),  # Nor does an unfinished try at a cancelled bill.
    },
    "cancelled": {
        51: End(2450, 2000, "cancelled"),  # The wallet gets both shares of the charge that paid.
        52: End(1800, 1800, "cancelled"),  # The extra charge goes to the card, and not to the wallet.
        53: End(1800, 1800, "cancelled", 1800),  # Support's refund gave back the extra, so the credit is whole.
        54: End(2450, 2450, "cancelled"),  # With no extra, the office's credit came back for the bill itself.
        56: End(3200, 3200, "cancelled", 3200),  # 4200 back is 1000 beyond the extra, so the credit is 2200.
        57: End(1800, 3600, "cancelled paid"),  # The holiday was withdrawn. Each bill has one charge.
        58: End(2600, 0, "cancelled"),  # The wallet paid. 1200 came back beyond the extra, so the credit is 600.
        59: End(2450, 2450, "cancelled", suspended=True),  # The dispute gave back the extra, so the credit is whole.
        79: End(1800, 1800, "cancelled"),  # Charged once, and credited by the office as well as for the holiday.
    },
    "top_ups": {
        15: End(3000, 4800, top_ups="paid"),  # It was paid.
        68: End(9000, 10800, top_ups="paid"),  # A refund took 12000 below the bonus. Their name has an Å.
    },
    "by_hand": {
        16: End(2000, 3800, top_ups="paid"),  # The top-up takes the stand-in's place.
        55: End(1450, 1450, "cancelled", 1000),  # The holiday's credit is really less support's refund.
        62: End(10500, 11800, top_ups="paid"),  # The top-up is worth its bonus too.
        63: End(-3200, 0, top_ups="unpaid"),  # It was never paid, and the stand-in has been spent.
        64: End(6000, 8450, top_ups="paid paid"),  # Two top-ups and one stand-in.
        66: End(0, 1800, top_ups="open"),  # A debit is worth nothing until it clears.
        67: End(300, 1800, top_ups="unpaid"),  # The debit failed. The apology stays.
        69: End(900, 2450),  # The share comes back once.
        70: End(0, 1550),  # That try paid, so its share was never owed.
    },
    "crates": {
        71: End(800, 2600, crate_deposit=0),  # The bill was paid, so the deposit goes back, and we hold none.
        72: End(800, 2600, crate_deposit=0),  # The same, though they have begun a new standing order since.
        73: End(0, 0, "due", crate_deposit=0),  # The deposit was never paid.
        74: End(2600, 2600, "cancelled", crate_deposit=0),  # The holiday's credit has the deposit in it.
    },
    "unreported": {
        1: End(4400, 9000, "", top_ups="paid", crate_deposit=500, card=None),  # A refund ends an old top-up's bonus.
        2: End(0, 0, "", suspended=True, crate_deposit=500),  # An old bill is disputed.
        50: End(0, 0, "overdue", suspended=True, card="4444"),  # Really owes, and has saved a card that works.
        76: End(0, 3300, orders="paid unpaid"),  # One page was paid, and one expired.
        77: End(1500, 3300, top_ups="paid"),  # Support refunded 2500 of a top-up that we had credited.
    },
}
ENDS = {id: end for ends in BY_HARM.values() for id, end in ends.items()}
ALSO_RIGHT = {50: End(0, 1800, card="4444")}
"""A saved card starts a try at once by the rules, and the task leaves it to the billing run."""

OWED = {47: 3200, 48: 2450, 50: 1800, 73: 2600}
"""What the billing run must collect, from those whose card works."""
