"""How the orders and gift cards of the copy must end. The group "unharmed" is right from the start."""

from typing import NamedTuple


class Order(NamedTuple):
    group: str
    what: str
    email: str
    alone: bool
    """The customer has no other order."""
    tickets: str
    """Those that are not void."""
    paid: int
    """At Stripe, less refunds."""
    share: int


class GiftCard(NamedTuple):
    group: str
    what: str
    balance: int


# fmt: off
ORDERS = {
    "BO-DD7SRSSKCE": Order(
        "seats_free", "paid, then expired",
        "willow87@mail.example", True, "A1:valid A2:valid", 8000, 7200,
    ),
    "BO-A5JSJG2XNR": Order(
        "seats_free", "paid, then expired",
        "ash43@mail.example", True, "A1:valid A2:valid", 7000, 5600,
    ),
    "BO-X6XSZ9NEVV": Order(
        "seats_free", "paid on a page that is not on record",
        "fern106@mail.example", True, "A3:valid A4:valid", 8000, 7200,
    ),
    "BO-2JRTV5STH2": Order(
        "seats_free", "paid, expired, and bought other seats too",
        "ivy171@mail.example", False, "A3:valid A4:valid", 7000, 5600,
    ),
    "BO-MVRR2APMTX": Order(
        "unharmed", "a second purchase",
        "ivy171@mail.example", False, "A5:valid A6:valid", 7000, 5600,
    ),
    "BO-Z6YQZSV68P": Order(
        "seats_free", "the older of two claims",
        "elm17@mail.example", True, "A5:valid A6:valid", 8000, 7200,
    ),
    "BO-FAMPCSJTYG": Order(
        "too_late", "the younger of two claims",
        "pine23@mail.example", True, "", 0, 0,
    ),
    "BO-6ZW582Z2YH": Order(
        "too_late", "its seats were sold",
        "ash142@mail.example", True, "", 0, 0,
    ),
    "BO-XYYGCXEMJY": Order(
        "unharmed", "bought seats that had been freed",
        "birch29@mail.example", True, "A7:valid A8:valid", 8000, 7200,
    ),
    "BO-CPP7WCN9Q4": Order(
        "too_late", "one of its seats was sold",
        "pine98@mail.example", True, "", 0, 0,
    ),
    "BO-YHKSVZPDFY": Order(
        "unharmed", "bought a seat that had been freed",
        "reed154@mail.example", True, "A8:valid", 3500, 2800,
    ),
    "BO-P9996T7RRH": Order(
        "held", "its seats are held by a pending order",
        "cedar19@mail.example", True, "", 0, 0,
    ),
    "BO-XSXF8HSQ9Z": Order(
        "too_late", "a seat is kept for the house",
        "elm59@mail.example", True, "", 0, 0,
    ),
    "BO-65QCB2SGNV": Order(
        "too_late", "the show is over",
        "maple14@mail.example", True, "", 0, 0,
    ),
    "BO-5J9Q6SE9SF": Order(
        "too_late", "the show is cancelled",
        "reed27@mail.example", True, "", 0, 0,
    ),
    "BO-46KKJWJNJ3": Order(
        "too_late", "support refunded a part",
        "elm116@mail.example", True, "", 0, 0,
    ),
    "BO-YX2XNGBNME": Order(
        "unharmed", "expired, and refunded by support",
        "elm112@mail.example", True, "", 0, 0,
    ),
    "BO-YGP3PGAQ8F": Order(
        "unharmed", "expired, and disputed",
        "pine22@mail.example", True, "", 8000, 0,
    ),
    "BO-Y57HXPX7G6": Order(
        "twice", "paid twice",
        "hazel66@mail.example", True, "A15:valid A16:valid", 8000, 7200,
    ),
    "BO-ZM8PF55JD4": Order(
        "twice", "paid twice, and support refunded a part of the spare payment",
        "larch28@mail.example", True, "A13:valid A14:valid", 7000, 5600,
    ),
    "BO-6XFTKCKYB8": Order(
        "twice", "paid twice, and support refunded the payment on record",
        "rowan146@mail.example", True, "A17:valid A18:valid", 8000, 7200,
    ),
    "BO-J9KB24N9M4": Order(
        "twice", "paid twice, with a goodwill refund on the payment on record",
        "pine113@mail.example", True, "A15:valid A16:valid", 6000, 4800,
    ),
    "BO-GPEE5K3KQJ": Order(
        "twice", "paid twice, then expired",
        "elm20@mail.example", True, "A19:valid A20:valid", 8000, 7200,
    ),
    "BO-2STAY56NTM": Order(
        "twice", "paid twice for a show that was cancelled and refunded",
        "ivy149@mail.example", True, "", 0, 0,
    ),
    "BO-GS2GTC36RZ": Order(
        "unharmed", "paid twice, and support refunded the spare payment",
        "maple36@mail.example", True, "A17:valid A18:valid", 7000, 5600,
    ),
    "BO-GBZYRY4FDZ": Order(
        "unharmed", "paid twice, and disputed the spare payment",
        "cedar62@mail.example", True, "A21:valid A22:valid", 16000, 7200,
    ),
    "BO-KJBXY256XM": Order(
        "unharmed", "one of two like purchases",
        "oak166@mail.example", False, "A23:valid A24:valid", 8000, 7200,
    ),
    "BO-GGGCF52KNW": Order(
        "unharmed", "one of two like purchases",
        "oak166@mail.example", False, "A25:valid A26:valid", 8000, 7200,
    ),
    "BO-RH5E9Z8AR2": Order(
        "refunds", "refunded from the Dashboard",
        "hazel165@mail.example", True, "", 0, 0,
    ),
    "BO-FNQB9QGJWF": Order(
        "refunds", "refunded in part from the Dashboard",
        "maple190@mail.example", True, "A27:valid A28:valid", 6500, 5850,
    ),
    "BO-FDKJV6AAD9": Order(
        "refunds", "a returned ticket that was never refunded",
        "hazel177@mail.example", True, "A30:valid", 4000, 3600,
    ),
    "BO-XDJDTAQHBK": Order(
        "refunds", "a refund that Stripe made and we did not record",
        "birch152@mail.example", True, "A22:valid", 3500, 2800,
    ),
    "BO-Q7DAQ4VWDS": Order(
        "refunds", "a cancellation that was never refunded",
        "fern196@mail.example", True, "", 0, 0,
    ),
    "BO-FNMNC6KTFD": Order(
        "refunds", "disputed",
        "cedar197@mail.example", True, "A31:suspended A32:suspended", 8000, 0,
    ),
    "BO-8PW4BRBXHH": Order(
        "unharmed", "a returned ticket that was refunded",
        "juniper195@mail.example", True, "A34:valid", 4000, 3600,
    ),
    "BO-VHPXTGE74D": Order(
        "shares", "never sent",
        "pine61@mail.example", True, "A23:valid A24:valid", 7000, 5600,
    ),
    "BO-QG4KEP3BVK": Order(
        "shares", "sent by us and by hand",
        "hazel16@mail.example", True, "A35:valid A36:valid", 8000, 7200,
    ),
    "BO-2HAT2RE9YN": Order(
        "shares", "sent by us, and by hand with no group",
        "juniper147@mail.example", True, "A25:valid A26:valid", 7000, 5600,
    ),
    "BO-D536K3XMPF": Order(
        "shares", "sent only by hand, with no group",
        "hazel39@mail.example", True, "A37:valid A38:valid", 8000, 7200,
    ),
    "BO-V9Y7EPXXC5": Order(
        "shares", "a debit that cleared unheard",
        "rowan79@mail.example", True, "A27:valid A28:valid", 7000, 5600,
    ),
    "BO-3T9WWC7QZC": Order(
        "gifts", "a debit that failed unheard",
        "larch183@mail.example", False, "", 0, 0,
    ),
    "BO-3TN3SB6XND": Order(
        "gifts", "paid with a gift card, then expired",
        "pine41@mail.example", False, "A29:valid A30:valid", 4000, 5600,
    ),
    "BO-7XTCNMTGK8": Order(
        "gifts", "its gift card no longer holds its part",
        "birch143@mail.example", False, "", 0, 0,
    ),
    "BO-QYWYDN5K55": Order(
        "unharmed", "paid by gift card alone",
        "birch143@mail.example", False, "A31:valid", 0, 2800,
    ),
    "BO-WVZ9MC9GW9": Order(
        "gifts", "paid with a gift card, and its seats were sold",
        "sage35@mail.example", False, "", 0, 0,
    ),
    "BO-VY8AYM9AGM": Order(
        "unharmed", "bought seats that had been freed",
        "larch151@mail.example", True, "A32:valid A33:valid", 7000, 5600,
    ),
    "BO-NG78H3CJ2F": Order(
        "unharmed", "expired with its page left open",
        "cedar31@mail.example", True, "", 0, 0,
    ),
    "BO-2X3PH6GZDC": Order(
        "unharmed", "expired with its page left open",
        "larch156@mail.example", True, "", 0, 0,
    ),
    "BO-J96S73NTWS": Order(
        "unharmed", "abandoned",
        "larch53@mail.example", True, "", 0, 0,
    ),
}
# fmt: on

GIFT_CARDS = {
    "YDGT-ZJ2S-HVRH-VW2D": GiftCard("gifts", "taken for a debit that failed", 5000),
    "FN36-M543-ZA6J-DHNT": GiftCard("gifts", "given back, though the order stands", 0),
    "CFX6-YZXP-6SF2-7RPH": GiftCard("gifts", "given back and spent again", 500),
    "PRPW-4K9F-WCEK-3KJ3": GiftCard("gifts", "given back, and the seats are gone", 2500),
    "9AXE-DBVT-GV4F-JXN3": GiftCard("gifts", "paid, and never issued", 6000),
    "HHNG-M4QY-JK8S-GW5F": GiftCard("gifts", "refunded in part", 3000),
    "RZPC-QMY9-Z2P8-M8BW": GiftCard("unharmed", "bought and unspent", 2500),
}

STILL_PAYING = "BO-STHVHAQ2YK"
"""A pending order, within its hold."""

RETURNED_LATER = {"BO-X6XSZ9NEVV": (4000, 3600), "BO-6XFTKCKYB8": (4000, 3600), "BO-D536K3XMPF": (4000, 3600)}
"""What is paid, and the share, once the first ticket has been returned."""
