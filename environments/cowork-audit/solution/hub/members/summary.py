"""An account as the member app and the staff see it."""

from typing import Any

from hub.db import Row
from hub.members import credits
from hub.memberships import standing
from hub.passes import wallet


def of(member: Row) -> dict[str, Any]:
    return {
        "id": member["id"],
        "email": member["email"],
        "name": member["name"],
        "company": member["company"],
        "founding": bool(member["founding"]),
        "membership": standing.view(member["id"]),
        "credits": credits.balance(member["id"]),
        "passes": wallet.balance(member["id"]),
    }
