"""A member's bookings and gatherings as an iCalendar file (RFC 5545)."""

from hub import clock, db, settings

_ENTRIES = """
    select bookings.id, rooms.name as title, starts_at, ends_at
    from bookings join rooms on rooms.id = room_id
    where member_id = ?1 and status = 'confirmed'
    union all
    select id, title, starts_at, ends_at
    from gatherings join rsvps on gathering_id = id
    where member_id = ?1 and not waiting and not called_off
    order by starts_at
"""
_WIDTH = 74


def _escaped(text: str) -> str:
    for mark in "\\;,":
        text = text.replace(mark, f"\\{mark}")
    return text


def _folded(line: str) -> str:
    """The limit is in bytes, and a character is never split."""
    parts = [""]
    for character in line:
        if len((parts[-1] + character).encode()) > _WIDTH:
            parts.append("")
        parts[-1] += character
    return "\r\n ".join(parts)


def of_member(member_id: str) -> str:
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", f"PRODID:-//{settings.SPACE_NAME}//Members//EN"]
    for entry in db.rows(_ENTRIES, member_id):
        lines += [
            "BEGIN:VEVENT",
            f"UID:{entry['id']}@millrace.example",
            f"DTSTAMP:{clock.stamp(clock.now())}",
            f"DTSTART:{clock.stamp(entry['starts_at'])}",
            f"DTEND:{clock.stamp(entry['ends_at'])}",
            f"SUMMARY:{_escaped(entry['title'])}",
            f"LOCATION:{_escaped(settings.SPACE_NAME)}",
            "END:VEVENT",
        ]
    return "".join(f"{_folded(line)}\r\n" for line in [*lines, "END:VCALENDAR"])
