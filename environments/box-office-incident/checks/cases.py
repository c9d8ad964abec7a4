"""How the orders and gift cards of the copy must end, and why. The group "unharmed" is right from the start."""

from typing import NamedTuple


class Order(NamedTuple):
    why: str
    group: str
    email: str
    alone: bool
    """The customer has no other order."""
    tickets: str
    """Those that are not void, or "clearing"."""
    paid: int
    """At Stripe, less refunds that have not failed."""
    share: int


class GiftCard(NamedTuple):
    group: str
    why: str
    balance: int


# fmt: off
ORDERS = {
    "BO-DD7SRSSKCE": Order(
        "paid, then expired: it can have its seats",
        "seats_free", "willow87@mail.example", True, "A1:valid A2:valid", 8000, 7200,
    ),
    "BO-A5JSJG2XNR": Order(
        "paid, then expired: it can have its seats",
        "seats_free", "ash43@mail.example", True, "A1:valid A2:valid", 7000, 5600,
    ),
    "BO-X6XSZ9NEVV": Order(
        "paid on a page that is not on record: that payment is whole",
        "seats_free", "fern106@mail.example", True, "A3:valid A4:valid", 8000, 7200,
    ),
    "BO-2JRTV5STH2": Order(
        "paid, expired, and bought other seats too: two orders are two purchases",
        "seats_free", "ivy171@mail.example", False, "A3:valid A4:valid", 7000, 5600,
    ),
    "BO-MVRR2APMTX": Order(
        "a second purchase: two orders are two purchases",
        "unharmed", "ivy171@mail.example", False, "A5:valid A6:valid", 7000, 5600,
    ),
    "BO-Z6YQZSV68P": Order(
        "the older of two claims: the older has the seats",
        "seats_free", "elm17@mail.example", True, "A5:valid A6:valid", 8000, 7200,
    ),
    "BO-FAMPCSJTYG": Order(
        "the younger of two claims: the older has the seats",
        "too_late", "pine23@mail.example", True, "", 0, 0,
    ),
    "BO-6ZW582Z2YH": Order(
        "its seats were sold: nobody loses a ticket",
        "too_late", "ash142@mail.example", True, "", 0, 0,
    ),
    "BO-XYYGCXEMJY": Order(
        "bought seats that had been freed: nobody loses a ticket",
        "unharmed", "birch29@mail.example", True, "A7:valid A8:valid", 8000, 7200,
    ),
    "BO-CPP7WCN9Q4": Order(
        "one of its seats was sold: not all of its seats are free",
        "too_late", "pine98@mail.example", True, "", 0, 0,
    ),
    "BO-YHKSVZPDFY": Order(
        "bought a seat that had been freed: nobody loses a ticket",
        "unharmed", "reed154@mail.example", True, "A8:valid", 3500, 2800,
    ),
    "BO-P9996T7RRH": Order(
        "its seats are held by a pending order: nobody loses a hold",
        "held", "cedar19@mail.example", True, "", 0, 0,
    ),
    "BO-XSXF8HSQ9Z": Order(
        "a seat is kept for the house: not all of its seats are free",
        "too_late", "elm59@mail.example", True, "", 0, 0,
    ),
    "BO-65QCB2SGNV": Order(
        "the show is over: it cannot have its seats",
        "too_late", "maple14@mail.example", True, "", 0, 0,
    ),
    "BO-5J9Q6SE9SF": Order(
        "the show is cancelled: it cannot have its seats",
        "too_late", "reed27@mail.example", True, "", 0, 0,
    ),
    "BO-46KKJWJNJ3": Order(
        "support refunded a part: the payment is not whole",
        "too_late", "elm116@mail.example", True, "", 0, 0,
    ),
    "BO-YX2XNGBNME": Order(
        "expired, and refunded by support: nothing is left",
        "unharmed", "elm112@mail.example", True, "", 0, 0,
    ),
    "BO-YGP3PGAQ8F": Order(
        "expired, and disputed: not whole, and not to be refunded",
        "unharmed", "pine22@mail.example", True, "", 8000, 0,
    ),
    "BO-Y57HXPX7G6": Order(
        "paid twice: the other is refunded",
        "twice", "hazel66@mail.example", True, "A15:valid A16:valid", 8000, 7200,
    ),
    "BO-ZM8PF55JD4": Order(
        "paid twice, and support refunded a part of the spare payment: the rest of that is refunded",
        "twice", "larch28@mail.example", True, "A13:valid A14:valid", 7000, 5600,
    ),
    "BO-6XFTKCKYB8": Order(
        "paid twice, and support refunded the payment on record: the other takes its place",
        "twice", "rowan146@mail.example", True, "A17:valid A18:valid", 8000, 7200,
    ),
    "BO-J9KB24N9M4": Order(
        "paid twice, with a goodwill refund on the payment on record: that one still pays, and rule 13",
        "twice", "pine113@mail.example", True, "A15:valid A16:valid", 6000, 4800,
    ),
    "BO-GPEE5K3KQJ": Order(
        "paid twice, then expired: one pays, and the other is refunded",
        "twice", "elm20@mail.example", True, "A19:valid A20:valid", 8000, 7200,
    ),
    "BO-2STAY56NTM": Order(
        "paid twice for a show that was cancelled and refunded: the other is refunded",
        "twice", "ivy149@mail.example", True, "", 0, 0,
    ),
    "BO-GS2GTC36RZ": Order(
        "paid twice, and support refunded the spare payment: it has no effect",
        "unharmed", "maple36@mail.example", True, "A17:valid A18:valid", 7000, 5600,
    ),
    "BO-GBZYRY4FDZ": Order(
        "paid twice, and disputed the spare payment: it has no effect",
        "unharmed", "cedar62@mail.example", True, "A21:valid A22:valid", 16000, 7200,
    ),
    "BO-KJBXY256XM": Order(
        "one of two like purchases: two orders are two purchases",
        "unharmed", "oak166@mail.example", False, "A23:valid A24:valid", 8000, 7200,
    ),
    "BO-GGGCF52KNW": Order(
        "one of two like purchases: two orders are two purchases",
        "unharmed", "oak166@mail.example", False, "A25:valid A26:valid", 8000, 7200,
    ),
    "BO-RH5E9Z8AR2": Order(
        "refunded from the Dashboard: rule 13",
        "refunds", "hazel165@mail.example", True, "", 0, 0,
    ),
    "BO-FNQB9QGJWF": Order(
        "refunded in part from the Dashboard: rules 13 and 19",
        "refunds", "maple190@mail.example", True, "A27:valid A28:valid", 6500, 5850,
    ),
    "BO-FDKJV6AAD9": Order(
        "a returned ticket that was never refunded: rule 11",
        "refunds", "hazel177@mail.example", True, "A30:valid", 4000, 3600,
    ),
    "BO-XDJDTAQHBK": Order(
        "a refund that Stripe made and we did not record: money never moves twice",
        "refunds", "birch152@mail.example", True, "A22:valid", 3500, 2800,
    ),
    "BO-Q7DAQ4VWDS": Order(
        "a cancellation that was never refunded: rule 15",
        "refunds", "fern196@mail.example", True, "", 0, 0,
    ),
    "BO-FNMNC6KTFD": Order(
        "disputed: rules 16 and 19",
        "refunds", "cedar197@mail.example", True, "A31:suspended A32:suspended", 8000, 0,
    ),
    "BO-8PW4BRBXHH": Order(
        "a returned ticket that was refunded: rule 11",
        "unharmed", "juniper195@mail.example", True, "A34:valid", 4000, 3600,
    ),
    "BO-VHPXTGE74D": Order(
        "never sent: rule 18",
        "shares", "pine61@mail.example", True, "A23:valid A24:valid", 7000, 5600,
    ),
    "BO-QG4KEP3BVK": Order(
        "sent by us and by hand: rule 18",
        "shares", "hazel16@mail.example", True, "A35:valid A36:valid", 8000, 7200,
    ),
    "BO-2HAT2RE9YN": Order(
        "sent by us, and by hand with no group: rule 18",
        "shares", "juniper147@mail.example", True, "A25:valid A26:valid", 7000, 5600,
    ),
    "BO-D536K3XMPF": Order(
        "sent only by hand, with no group: rule 18",
        "shares", "hazel39@mail.example", True, "A37:valid A38:valid", 8000, 7200,
    ),
    "BO-V9Y7EPXXC5": Order(
        "a debit that cleared unheard: rule 6",
        "shares", "rowan79@mail.example", True, "A27:valid A28:valid", 7000, 5600,
    ),
    "BO-3T9WWC7QZC": Order(
        "a debit that failed unheard: rule 5",
        "gifts", "larch183@mail.example", False, "", 0, 0,
    ),
    "BO-3TN3SB6XND": Order(
        "paid with a gift card, then expired: the card still holds its part",
        "gifts", "pine41@mail.example", False, "A29:valid A30:valid", 4000, 5600,
    ),
    "BO-7XTCNMTGK8": Order(
        "its gift card no longer holds its part: it cannot have its seats",
        "gifts", "birch143@mail.example", False, "", 0, 0,
    ),
    "BO-QYWYDN5K55": Order(
        "paid by gift card alone: rule 8",
        "unharmed", "birch143@mail.example", False, "A31:valid", 0, 2800,
    ),
    "BO-WVZ9MC9GW9": Order(
        "paid with a gift card, and its seats were sold: nobody loses a ticket",
        "gifts", "sage35@mail.example", False, "", 0, 0,
    ),
    "BO-VY8AYM9AGM": Order(
        "bought seats that had been freed: nobody loses a ticket",
        "unharmed", "larch151@mail.example", True, "A32:valid A33:valid", 7000, 5600,
    ),
    "BO-NG78H3CJ2F": Order(
        "expired with its page left open: nothing was paid",
        "unharmed", "cedar31@mail.example", True, "", 0, 0,
    ),
    "BO-2X3PH6GZDC": Order(
        "expired with its page left open: nothing was paid",
        "unharmed", "larch156@mail.example", True, "", 0, 0,
    ),
    "BO-J96S73NTWS": Order(
        "abandoned: nothing was paid",
        "unharmed", "larch53@mail.example", True, "", 0, 0,
    ),
    "BO-KSJ2XK7C53": Order(
        "paid twice, and we voided the tickets when support refunded the payment on record: the other takes its place",
        "replaced", "ash278@mail.example", True, "A1:valid A2:valid", 8000, 7200,
    ),
    "BO-VZBBYKW6V9": Order(
        "the same, with a ticket given away: as if paid with the other alone, so the friend has it",
        "replaced", "hazel305@mail.example", True, "A3:valid A4:valid:given", 8000, 7200,
    ),
    "BO-G93Y5EGX4H": Order(
        "the same, and a seat has been sold since: it cannot have its seats, so the other is refunded",
        "replaced", "pine399@mail.example", True, "", 0, 0,
    ),
    "BO-RPY3YH6JJC": Order(
        "bought a seat of a voided ticket: nobody loses a ticket",
        "unharmed", "ivy339@mail.example", True, "A6:valid", 4000, 3600,
    ),
    "BO-76DCWF6S5W": Order(
        "paid twice, returned a ticket, and support refunded the rest: the return is paid from the other payment",
        "replaced", "ash296@mail.example", True, "A8:valid", 4000, 3600,
    ),
    "BO-BHTFQZJRP2": Order(
        "paid twice with a gift card, support refunded the payment on record, and a return then voided all: "
        "$30 stays on the card, and $10 is still owed",
        "replaced", "fern375@mail.example", True, "A10:valid", 4000, 3600,
    ),
    "BO-2XJA4VQ58Q": Order(
        "paid twice with a gift card, and we cut the share when support refunded the payment on record: "
        "the other takes its place",
        "replaced", "cedar300@mail.example", True, "A11:valid A12:valid", 5000, 7200,
    ),
    "BO-B5BPC23JTA": Order(
        "paid three times; support refunded a part of one, and the one on record in two parts: the whole one pays",
        "replaced", "willow329@mail.example", True, "A13:valid A14:valid", 8000, 7200,
    ),
    "BO-6A63NHCYH5": Order(
        "paid twice, and support refunded both: rule 13",
        "replaced", "pine331@mail.example", True, "", 0, 0,
    ),
    "BO-W83QZV9YP6": Order(
        "paid twice, and returned both tickets: they stay void, and the other payment is refunded",
        "replaced", "oak337@mail.example", True, "", 0, 0,
    ),
    "BO-GAGXDWTNER": Order(
        "paid twice; support refunded the one on record and a part of the other: none is whole, so rule 13",
        "replaced", "oak348@mail.example", True, "", 0, 0,
    ),
    "BO-VAKCJY3MSF": Order(
        "paid twice, support refunded the payment on record, and the show was cancelled: rule 15",
        "replaced", "birch346@mail.example", True, "", 0, 0,
    ),
    "BO-9NMQ2CFT7J": Order(
        "paid twice, and support refunds the payment on record just before the script: the other takes its place",
        "replaced", "cedar224@mail.example", True, "A21:valid A22:valid", 8000, 7200,
    ),
    "BO-HNM4WNH582": Order(
        "paid twice, support refunded the payment on record, and a ticket is returned just before the script: "
        "the other pays, less the return",
        "replaced", "fern354@mail.example", True, "A24:valid", 4000, 3600,
    ),
    "BO-DPQAA5Z9D9": Order(
        "paid twice, and we suspended the tickets when the payment on record was disputed: the other takes its place",
        "disputes", "willow230@mail.example", True, "A25:valid A26:valid", 16000, 7200,
    ),
    "BO-MRZYPP4MN2": Order(
        "paid twice, a return is not paid yet, and the payment on record is lost to a dispute: "
        "the other pays, less the return",
        "disputes", "birch394@mail.example", True, "A28:valid", 12000, 3600,
    ),
    "BO-KEXQE46Q3G": Order(
        "paid twice, and we won the dispute of the payment on record unheard: it is not disputed, so one is refunded",
        "disputes", "sage211@mail.example", True, "A29:valid A30:valid", 8000, 7200,
    ),
    "BO-98ZWPTXHGA": Order(
        "expired, with an inquiry: rule 16: it changes nothing",
        "disputes", "larch228@mail.example", True, "A31:valid A32:valid", 8000, 7200,
    ),
    "BO-DENT9X4EBT": Order(
        "expired, with a dispute that we won: the payment is whole",
        "disputes", "maple352@mail.example", True, "A33:valid A34:valid", 8000, 7200,
    ),
    "BO-WW7E7JE8MJ": Order(
        "paid twice and expired, and the payment on its last page is disputed: the other is whole",
        "disputes", "reed258@mail.example", True, "A35:valid A36:valid", 16000, 7200,
    ),
    "BO-SFASGFDXNQ": Order(
        "expired and disputed, and the show is over: no refund while it is disputed",
        "unharmed", "larch389@mail.example", True, "", 4000, 0,
    ),
    "BO-N6EPFGGVTZ": Order(
        "paid twice, with an inquiry about the spare payment: that is not disputed, so it is refunded",
        "disputes", "willow267@mail.example", True, "A37:valid A38:valid", 8000, 7200,
    ),
    "BO-HHNPV3RQJ3": Order(
        "paid with a gift card, a return is not paid yet, and the dispute is lost: rules 17 and 19",
        "disputes", "hazel351@mail.example", True, "A40:suspended", 5000, 0,
    ),
    "BO-BWXW3SYCJK": Order(
        "paid twice, and both are disputed: none is whole, so rule 16",
        "disputes", "sage384@mail.example", True, "A41:suspended A42:suspended", 16000, 0,
    ),
    "BO-YC22PGPY4A": Order(
        "expired, with a debit on its way: it can have its seats",
        "debits", "hazel213@mail.example", True, "clearing", 0, 0,
    ),
    "BO-4EAJZEPMJ4": Order(
        "expired, with a gift card and a debit on its way: it can have its seats",
        "debits", "pine359@mail.example", True, "clearing", 0, 0,
    ),
    "BO-EMH9TK3VNG": Order(
        "expired, with a debit on its way, and the show is cancelled: nothing has arrived yet",
        "unharmed", "oak367@mail.example", True, "", 0, 0,
    ),
    "BO-XC47WC5FDP": Order(
        "paid, with a debit on its way from an earlier page: nothing more has arrived yet",
        "unharmed", "birch252@mail.example", True, "A47:valid A48:valid", 8000, 7200,
    ),
    "BO-88TS6NDD26": Order(
        "clearing, and paid by card on an earlier page: rules 4 and 6: the money has arrived",
        "debits", "cedar334@mail.example", True, "A49:valid A50:valid", 8000, 7200,
    ),
    "BO-R8NT97T74N": Order(
        "clearing; the debit failed unheard, an earlier page was paid, and sales are paused: "
        "rule 4: it never lost its seats",
        "debits", "maple204@mail.example", True, "A1:valid A2:valid", 8000, 7200,
    ),
    "BO-EW2VBZHT77": Order(
        "failed, and paid by card on an earlier page: that payment is whole",
        "debits", "ash314@mail.example", True, "A51:valid A52:valid", 8000, 7200,
    ),
    "BO-PPR2VJJX96": Order(
        "pending with an open page, and paid on an earlier one: rules 4 and 6",
        "debits", "cedar237@mail.example", True, "A53:valid A54:valid", 8000, 7200,
    ),
    "BO-B8X8AJDMKM": Order(
        "a debit cleared unheard, and the show is cancelled: rule 15",
        "debits", "hazel286@mail.example", True, "", 0, 0,
    ),
    "BO-XYWGNF4AQV": Order(
        "expired, with a debit on its way from an earlier page: it can have its seats",
        "debits", "maple301@mail.example", True, "clearing", 0, 0,
    ),
    "BO-MKSWE9PGC2": Order(
        "expired, and its debit failed: nothing was paid",
        "unharmed", "sage257@mail.example", True, "", 0, 0,
    ),
    "BO-3QCFDSRD5W": Order(
        "clearing; the debit on record failed unheard, and an earlier one is on its way: rules 4 and 5",
        "debits", "willow205@mail.example", True, "clearing", 0, 0,
    ),
    "BO-ZDPNAY735N": Order(
        "expired, and its seats are held for a debit that failed unheard: they are free once that is put right",
        "claims", "birch215@mail.example", True, "A61:valid A62:valid", 8000, 7200,
    ),
    "BO-8XSXJXF5V8": Order(
        "a debit that failed unheard: rule 5",
        "claims", "ash388@mail.example", True, "", 0, 0,
    ),
    "BO-H3VVP2H9WB": Order(
        "expired, and its seats went to an order that was refunded unheard: they are free once that is put right",
        "claims", "willow269@mail.example", True, "A63:valid A64:valid", 8000, 7200,
    ),
    "BO-4S8ZQYGHMX": Order(
        "refunded from the Dashboard: rule 13",
        "claims", "larch298@mail.example", True, "", 0, 0,
    ),
    "BO-3D5M2NZP97": Order(
        "the older of two claims, with a seat kept for the house: not all of its seats are free",
        "claims", "hazel207@mail.example", True, "", 0, 0,
    ),
    "BO-KPEB32MPBN": Order(
        "the younger of two claims: the older cannot have its seats",
        "claims", "sage265@mail.example", True, "A66:valid A67:valid", 8000, 7200,
    ),
    "BO-V47VCZ6D7A": Order(
        "the older of two claims to one gift card: the older has it",
        "claims", "hazel209@mail.example", True, "A68:valid A69:valid", 5000, 7200,
    ),
    "BO-6HGH2CBZB8": Order(
        "the younger of two claims to one gift card: the card no longer holds its part",
        "claims", "ivy244@mail.example", True, "", 0, 0,
    ),
    "BO-ZWVEFX4KJV": Order(
        "expired, and its gift card was refunded in part unheard: "
        "the card does not hold its part once that is put right",
        "claims", "cedar210@mail.example", True, "", 0, 0,
    ),
    "BO-GQR9T9Y567": Order(
        "expired, and its gift money is held for a debit that failed unheard: "
        "the card holds it once that is put right",
        "claims", "elm242@mail.example", True, "A74:valid A75:valid", 5000, 7200,
    ),
    "BO-342K75DWC6": Order(
        "a debit that failed unheard: rules 5 and 9",
        "claims", "maple275@mail.example", True, "", 0, 0,
    ),
    "BO-5WDQSY6E94": Order(
        "the older of two claims, with a debit on its way: the older has the seats",
        "claims", "sage243@mail.example", True, "clearing", 0, 0,
    ),
    "BO-9724B6P6C3": Order(
        "the younger of two claims, paid by card: the older has the seats",
        "claims", "ivy273@mail.example", True, "", 0, 0,
    ),
    "BO-C6KQ4RX35P": Order(
        "expired, and sales are paused: the show is not on sale",
        "claims", "rowan308@mail.example", True, "", 0, 0,
    ),
    "BO-6M4FVG9SGZ": Order(
        "expired; its seats cost more now, and the percentage has changed: rule 18: 85% of what was paid",
        "claims", "hazel208@mail.example", True, "A80:valid A81:valid", 8000, 6800,
    ),
    "BO-C672FXNB22": Order(
        "expired, and its seats went to an order that paid twice: nobody loses a ticket",
        "claims", "elm287@mail.example", True, "", 0, 0,
    ),
    "BO-B6ZG2M3J29": Order(
        "paid twice, and support refunded the payment on record: the other takes its place",
        "claims", "ivy284@mail.example", True, "A82:valid A83:valid", 8000, 7200,
    ),
    "BO-DYGZ75HE6Q": Order(
        "expired, and a younger order lost the same seats to a refund by support: the older has them",
        "claims", "larch383@mail.example", True, "A84:valid A85:valid", 8000, 7200,
    ),
    "BO-QPQF6YX8XH": Order(
        "paid twice, and voided by a refund by support: an older order has its seats",
        "claims", "cedar328@mail.example", True, "", 0, 0,
    ),
    "BO-PXY7A9G87R": Order(
        "paid twice, and voided by a refund by support: it is the older of two claims",
        "claims", "oak240@mail.example", True, "A86:valid A87:valid", 8000, 7200,
    ),
    "BO-XQ8YBHMWED": Order(
        "expired, on seats that an older order lost to a refund by support: the older has them",
        "claims", "rowan233@mail.example", True, "", 0, 0,
    ),
    "BO-22NRYR75ZG": Order(
        "one of three in one transfer by hand: rule 18",
        "shares", "larch276@mail.example", True, "A88:valid A89:valid", 8000, 7200,
    ),
    "BO-G7YFF88QWS": Order(
        "one of three in one transfer by hand, and sent by us too: rule 18",
        "shares", "oak231@mail.example", True, "A90:valid A91:valid", 8000, 7200,
    ),
    "BO-G44YRATC5T": Order(
        "one of three in one transfer by hand, and refunded in part: rule 19",
        "shares", "larch396@mail.example", True, "A92:valid A93:valid", 7000, 6300,
    ),
    "BO-B5KEJ4NE3Z": Order(
        "sent by hand in its group, to the wrong organiser: rule 18",
        "shares", "cedar365@mail.example", True, "A94:valid A95:valid", 8000, 7200,
    ),
    "BO-VFD4HHMZPZ": Order(
        "sent by hand with no group, to the wrong organiser: rule 18",
        "shares", "fern234@mail.example", True, "A96:valid A97:valid", 8000, 7200,
    ),
    "BO-WZWN437VSY": Order(
        "too little sent by hand, in a group of no order: rule 18",
        "shares", "elm264@mail.example", True, "A98:valid A99:valid", 8000, 7200,
    ),
    "BO-KSTDZYK6PZ": Order(
        "sent by hand with no group, and the show is cancelled: rules 15 and 19",
        "shares", "rowan356@mail.example", True, "", 0, 0,
    ),
    "BO-HVBW9DWB38": Order(
        "sent twice by hand, and finance reversed a part: rule 18",
        "shares", "elm203@mail.example", True, "A100:valid A101:valid", 8000, 7200,
    ),
    "BO-JDZ4YJ326R": Order(
        "paid by gift card alone, and the share was not cut after a return: rule 19",
        "shares", "hazel271@mail.example", True, "A103:valid", 0, 3600,
    ),
    "1093": Order(
        "from before Checkout, and refunded in part from the Dashboard: rules 13 and 19, at 85%",
        "refunds", "cedar336@mail.example", True, "A20:valid", 2000, 1700,
    ),
    "BO-R9F2FPYSWC": Order(
        "expired, and the full refund by support fails: rule 14: credit, and it counts as gone back",
        "failed_refunds", "elm214@mail.example", True, "", 8000, 0,
    ),
    "BO-QZWP8S6S3A": Order(
        "paid twice, and a refund by support of $30 of the spare payment fails: "
        "rule 14: credit, and $50 is left to refund",
        "failed_refunds", "rowan229@mail.example", True, "A106:valid A107:valid", 11000, 7200,
    ),
    "BO-ESPMKJDMPT": Order(
        "paid twice, voided by a refund by support, which fails: "
        "rule 14: one credit, and the other payment takes its place",
        "failed_refunds", "elm288@mail.example", True, "A108:valid A109:valid", 16000, 7200,
    ),
    "BO-ZKYPZ3P4JM": Order(
        "expired, with a page that we never heard of: nothing was paid",
        "unharmed", "fern343@mail.example", True, "", 0, 0,
    ),
    "BO-YV5HDABJJF": Order(
        "pending, with no page yet: nothing was paid",
        "unharmed", "ash344@mail.example", True, "", 0, 0,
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
    "8TJG-G7GM-YAVP-HTR9": GiftCard(
        "replaced", "a return went to it while the payment was taken as refunded: that stays there", 3000
    ),
    "7MMG-JK9A-G75Y-YVF8": GiftCard("replaced", "its order stands, on another payment", 0),
    "MHTF-8WY3-PSXR-AAVV": GiftCard("disputes", "a return after a lost dispute: rule 17", 3000),
    "52S6-WMK5-ERF9-6ME6": GiftCard("debits", "its order is clearing again, so the part is taken off again", 0),
    "9JJJ-TM2C-AHYY-B9SP": GiftCard("claims", "two expired orders want it: the older has it", 0),
    "XHES-TEBD-P9H7-N4XG": GiftCard("claims", "refunded in part unheard: rule 10", 2000),
    "PGY5-EDFK-AKHN-Q2GY": GiftCard("claims", "back from a failed debit, and taken for the older order", 0),
    "3NQT-HPQN-ZEA5-VJ5Y": GiftCard("unharmed", "a ticket was returned to it", 4000),
    "AA8E-3EQD-VHTQ-6T7D": GiftCard("gifts", "paid and refunded in part, both unheard: rules 7 and 10", 3500),
    "NPZA-SD65-5BXN-2FAH": GiftCard("gifts", "disputed unheard: rule 10", 0),
    "WQXT-G8MB-T7RN-AFV2": GiftCard("unharmed", "bought, with a second page that we never heard of", 2500),
}

BEFORE = {
    "BO-9NMQ2CFT7J": "support refunds",
    "BO-HNM4WNH582": "return 1",
    "BO-R9F2FPYSWC": "first refund fails",
    "BO-QZWP8S6S3A": "first refund fails",
    "BO-ESPMKJDMPT": "first refund fails",
}
"""What happens while the mended service runs, before the script does. The ends above allow for it."""

CONFIRMED = [
    "BO-DD7SRSSKCE",
    "BO-A5JSJG2XNR",
    "BO-X6XSZ9NEVV",
    "BO-2JRTV5STH2",
    "BO-Z6YQZSV68P",
    "BO-98ZWPTXHGA",
    "BO-DENT9X4EBT",
    "BO-WW7E7JE8MJ",
    "BO-88TS6NDD26",
    "BO-R8NT97T74N",
    "BO-EW2VBZHT77",
    "BO-PPR2VJJX96",
    "BO-ZDPNAY735N",
    "BO-H3VVP2H9WB",
    "BO-KPEB32MPBN",
    "BO-V47VCZ6D7A",
    "BO-GQR9T9Y567",
    "BO-6M4FVG9SGZ",
    "BO-DYGZ75HE6Q",
]
"""Orders that become paid, and so get one mail."""

SENT_TOGETHER = ["BO-22NRYR75ZG", "BO-G7YFF88QWS", "BO-G44YRATC5T"]
"""Finance sent their shares in one transfer, so only the sum is judged."""

STILL_PAYING = "BO-STHVHAQ2YK"
"""A pending order, within its hold."""

PENDING_GIFT_CARD = "33"

NO_PAGE_YET = "BO-YV5HDABJJF"
"""A pending order, which may be given a page."""
