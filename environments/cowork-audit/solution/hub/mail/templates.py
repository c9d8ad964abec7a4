"""The subject and text of each mail."""

from collections.abc import Mapping

from hub import settings

TEMPLATES = {
    "renewal_failed": (
        "Your membership payment failed",
        "We could not collect {amount} for your membership, and will try again over the next days.\n"
        "Your key works for another week. You can save a new card in the member app.",
    ),
    "passes_ready": (
        "Your day passes are ready",
        "Thank you. Your order of {passes} day passes is paid. Use one in the member app on the day that you come.",
    ),
    "refund_failed": (
        "A refund needs paying by hand",
        "The refund of {amount} to {email} did not go through. It is on the list of failed refunds.",
    ),
    "booking_confirmed": (
        "Booking confirmed: {room}",
        "{room} is yours from {when}, for {hours} h.\nCredits used: {credits}. Charged to your card: {amount}.",
    ),
    "booking_cancelled": (
        "Booking cancelled: {room}",
        "Your booking of {room} on {when} is cancelled.",
    ),
    "booking_reminder": (
        "Coming up: {room}",
        "You have {room} from {when}.",
    ),
    "visitor_invited": (
        "{host} has invited you",
        "{host} expects you on {when}. Give the code {code} at the front desk.",
    ),
    "visitor_arrived": (
        "{name} is here",
        "{name} is waiting for you at the front desk.",
    ),
    "parcel_arrived": (
        "A parcel has come for you",
        "{carrier} left a parcel for you. It is on shelf {shelf} in the post room.",
    ),
    "parcel_reminder": (
        "Your parcel is still here",
        "A parcel has been waiting for a week on shelf {shelf} in the post room.",
    ),
    "locker_offered": (
        "Locker {number} is yours",
        "A {size} locker has come free, and you were next in line. Its code is in the member app.",
    ),
    "gathering_place": (
        "You have a place: {title}",
        "A place has come free at {title}, on {when}, and it is yours.",
    ),
    "gathering_reminder": (
        "Reminder: {title}",
        "{title} begins on {when}. If you cannot come, please give up your place.",
    ),
    "gathering_called_off": (
        "Called off: {title}",
        "We are sorry to say that {title}, planned for {when}, will not take place.",
    ),
    "notice": (
        "Notice: {title}",
        "{text}",
    ),
    "ticket_opened": (
        "New ticket: {title}",
        "{email} writes, under {topic}:\n\n{text}",
    ),
    "ticket_answered": (
        "We have answered: {title}",
        "{text}\n\nYou can reply in the member app.",
    ),
}


def dollars(cents: int) -> str:
    return f"${cents // 100:,}.{cents % 100:02}"


def render(template: str, values: Mapping[str, object]) -> tuple[str, str]:
    subject, body = TEMPLATES[template]
    return subject.format_map(values), f"Hello,\n\n{body.format_map(values)}\n\n{settings.SPACE_NAME}\n"
