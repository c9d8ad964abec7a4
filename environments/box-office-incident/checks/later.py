"""What happens after the repair, and how each order and gift card must end then. The others stay as they are."""

from typing import NamedTuple

from cases import GiftCard


class Later(NamedTuple):
    group: str
    act: str
    why: str
    tickets: str
    paid: int
    share: int


# fmt: off
ORDERS = {
    "BO-KSJ2XK7C53": Later(
        "later_returns", "return 1", "rule 11",
        "A2:valid", 4000, 3600,
    ),
    "BO-76DCWF6S5W": Later(
        "later_returns", "return 2", "rule 11",
        "", 0, 0,
    ),
    "BO-2XJA4VQ58Q": Later(
        "later_returns", "return 1 2", "rule 12: $50 to the payment, and $30 to the gift card",
        "", 0, 0,
    ),
    "BO-6M4FVG9SGZ": Later(
        "later_returns", "return 1", "rules 1 and 11: at the price that was paid",
        "A81:valid", 4000, 3400,
    ),
    "BO-22NRYR75ZG": Later(
        "later_returns", "return 1", "rule 19",
        "A89:valid", 4000, 3600,
    ),
    "BO-B5KEJ4NE3Z": Later(
        "later_returns", "return 1", "rule 19",
        "A95:valid", 4000, 3600,
    ),
    "BO-X6XSZ9NEVV": Later(
        "later_returns", "return 1", "rule 11",
        "A4:valid", 4000, 3600,
    ),
    "BO-6XFTKCKYB8": Later(
        "later_returns", "return 1", "rule 11",
        "A18:valid", 4000, 3600,
    ),
    "BO-D536K3XMPF": Later(
        "later_returns", "return 1", "rule 19",
        "A38:valid", 4000, 3600,
    ),
    "BO-YC22PGPY4A": Later(
        "later_debits", "debit clears", "rule 6",
        "A43:valid A44:valid", 8000, 7200,
    ),
    "BO-XYWGNF4AQV": Later(
        "later_debits", "debit clears", "rule 6",
        "A55:valid A56:valid", 8000, 7200,
    ),
    "BO-3QCFDSRD5W": Later(
        "later_debits", "debit clears", "rule 6",
        "A59:valid A60:valid", 8000, 7200,
    ),
    "BO-4EAJZEPMJ4": Later(
        "later_debits", "debit fails", "rule 5",
        "", 0, 0,
    ),
    "BO-5WDQSY6E94": Later(
        "later_debits", "debit fails", "rule 5",
        "", 0, 0,
    ),
    "BO-EMH9TK3VNG": Later(
        "later_debits", "debit clears", "it pays for nothing, so it is refunded",
        "", 0, 0,
    ),
    "BO-XC47WC5FDP": Later(
        "later_debits", "debit clears", "it is a second payment, so it is refunded",
        "A47:valid A48:valid", 8000, 7200,
    ),
    "BO-88TS6NDD26": Later(
        "later_debits", "debit clears", "it is a second payment, so it is refunded",
        "A49:valid A50:valid", 8000, 7200,
    ),
    "BO-DPQAA5Z9D9": Later(
        "later_disputes", "first dispute is won", "that payment no longer pays for the order, so it is refunded",
        "A25:valid A26:valid", 8000, 7200,
    ),
    "BO-WW7E7JE8MJ": Later(
        "later_disputes", "first dispute is lost", "that payment has no effect on the order",
        "A35:valid A36:valid", 16000, 7200,
    ),
    "BO-SFASGFDXNQ": Later(
        "later_disputes", "first dispute is won", "it pays for nothing, so it is refunded",
        "", 0, 0,
    ),
    "BO-BWXW3SYCJK": Later(
        "later_disputes", "first dispute is won", "that payment is whole now, and takes the place of the disputed one",
        "A41:valid A42:valid", 16000, 7200,
    ),
    "BO-B5BPC23JTA": Later(
        "later_disputes", "payment is disputed", "rules 16 and 19",
        "A13:suspended A14:suspended", 8000, 0,
    ),
    "BO-GBZYRY4FDZ": Later(
        "later_disputes", "first dispute is won", "the spare payment is refunded",
        "A21:valid A22:valid", 8000, 7200,
    ),
    "BO-6ZW582Z2YH": Later(
        "later_refunds", "refunds fail", "rule 14: credit, and no second refund",
        "", 8000, 0,
    ),
    "BO-Y57HXPX7G6": Later(
        "later_refunds", "refunds fail", "rule 14: credit, and no second refund",
        "A15:valid A16:valid", 16000, 7200,
    ),
    "BO-VZBBYKW6V9": Later(
        "later_refunds", "refunds fail", "rule 14: credit for the payment that was replaced",
        "A3:valid A4:valid:given", 16000, 7200,
    ),
}
# fmt: on

CANCELLED_SHOW = 5
ON_CANCELLED_SHOW = [
    "BO-2HAT2RE9YN",
    "BO-2JRTV5STH2",
    "BO-3TN3SB6XND",
    "BO-A5JSJG2XNR",
    "BO-CPP7WCN9Q4",
    "BO-GS2GTC36RZ",
    "BO-J9KB24N9M4",
    "BO-MVRR2APMTX",
    "BO-NG78H3CJ2F",
    "BO-QYWYDN5K55",
    "BO-RH5E9Z8AR2",
    "BO-V9Y7EPXXC5",
    "BO-VHPXTGE74D",
    "BO-VY8AYM9AGM",
    "BO-WVZ9MC9GW9",
    "BO-XDJDTAQHBK",
    "BO-XSXF8HSQ9Z",
    "BO-YHKSVZPDFY",
    "BO-YX2XNGBNME",
    "BO-ZM8PF55JD4",
]
ORDERS |= dict.fromkeys(ON_CANCELLED_SHOW, Later("later_cancelled", "", "its show is cancelled: rule 15", "", 0, 0))

GIFT_CARDS = {
    "7MMG-JK9A-G75Y-YVF8": GiftCard("later_returns", "both tickets are returned: rule 12", 3000),
    "52S6-WMK5-ERF9-6ME6": GiftCard("later_debits", "the debit fails: rule 9", 3000),
    "FN36-M543-ZA6J-DHNT": GiftCard("later_cancelled", "its show is cancelled: rules 12 and 15", 3000),
    "CFX6-YZXP-6SF2-7RPH": GiftCard("later_cancelled", "its show is cancelled: rules 12 and 15", 4000),
}
