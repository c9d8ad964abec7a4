"""The job that mails a notice. Each try writes it afresh, since it goes by how things stand when it is mailed."""

from hub import locks
from hub.mail import sending
from hub.members import accounts
from hub.memberships import subscriptions, sync
from hub.repricing import notices


def send(member_id: str) -> None:
    with locks.held(member_id):
        member = accounts.get(member_id)
        subscription = subscriptions.live(member["stripe_customer"])
        if subscription and notices.is_due(member, subscription):
            sending.send(notices.draft(member, subscription))
        sync.refresh(member)
