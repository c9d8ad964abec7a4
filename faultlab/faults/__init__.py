"""Faults, one small file each. To add one, write its file and list it here."""

from faultlab.faults import network, outside
from faultlab.faults.api import (
    error_after,
    error_before,
    key_in_use,
    lock_timeout,
    lost_reply,
    outage,
    rate_limit,
    search_lag,
)
from faultlab.faults.browser import (
    both_paid,
    double_click,
    no_return,
    return_race,
    return_reload,
    unpaid_return,
)
from faultlab.faults.crashes import (
    crash_after_call,
    crash_after_reply,
    crash_at_call,
    crash_at_commit,
    downtime,
)
from faultlab.faults.deliveries import (
    burst,
    duplicate,
    duplicate_after_restart,
    duplicate_later,
    foreign_event,
    late,
    long_list,
    lookalike,
    lost_webhook,
    new_event_id,
    other_instance,
    reverse,
    simultaneous,
    swap,
    tie,
)
from faultlab.faults.fault import Fault
from faultlab.faults.holds import early_webhook, held_write, slow_commit, slow_return, stale_reply
from faultlab.faults.services import connection_cut, database_busy, mail_fails, write_fails
from faultlab.faults.signatures import (
    changed_body,
    no_signature,
    secret_rotation,
    stale_signature,
    wrong_signature,
)

# Plainer faults come first, so that the others' failures can be traced to them.
_ALL: tuple[type[Fault], ...] = (
    no_return.NoReturn,
    duplicate.Duplicate,
    late.Late,
    no_signature.NoSignature,
    rate_limit.RateLimit,
    write_fails.WriteFails,
    duplicate_later.DuplicateLater,
    simultaneous.Simultaneous,
    new_event_id.NewEventId,
    burst.Burst,
    other_instance.OtherInstance,
    swap.Swap,
    reverse.Reverse,
    tie.Tie,
    foreign_event.ForeignEvent,
    lookalike.Lookalike,
    return_reload.ReturnReload,
    return_race.ReturnRace,
    slow_return.SlowReturn,
    unpaid_return.UnpaidReturn,
    double_click.DoubleClick,
    both_paid.BothPaid,
    wrong_signature.WrongSignature,
    stale_signature.StaleSignature,
    changed_body.ChangedBody,
    secret_rotation.SecretRotation,
    early_webhook.EarlyWebhook,
    stale_reply.StaleReply,
    held_write.HeldWrite,
    slow_commit.SlowCommit,
    search_lag.SearchLag,
    lock_timeout.LockTimeout,
    error_before.ErrorBefore,
    lost_reply.LostReply,
    error_after.ErrorAfter,
    key_in_use.KeyInUse,
    outage.Outage,
    database_busy.DatabaseBusy,
    connection_cut.ConnectionCut,
    mail_fails.MailFails,
    outside.OutsideError,
    outside.OutsideLostReply,
    outside.OutsideHang,
    network.Reset,
    network.Hang,
    network.CutOff,
    network.Down,
    network.Latency,
    network.Bandwidth,
    network.Slice,
    duplicate_after_restart.DuplicateAfterRestart,
    crash_after_reply.CrashAfterReply,
    crash_at_call.CrashAtCall,
    crash_after_call.CrashAfterCall,
    crash_at_commit.CrashAtCommit,
    outside.CrashAtOutsideCall,
    outside.CrashAfterOutsideCall,
    downtime.Downtime,
    lost_webhook.LostWebhook,
    long_list.LongList,
)

FAULTS: dict[str, type[Fault]] = {fault.kind: fault for fault in _ALL}

LIKELIEST = (
    no_return.NoReturn,
    duplicate.Duplicate,
    simultaneous.Simultaneous,
    write_fails.WriteFails,
    burst.Burst,
    reverse.Reverse,
    no_signature.NoSignature,
)
"""These often find a bug, so their best trials run before all others."""

IN_EVERY_HANDLER = (duplicate.Duplicate, rate_limit.RateLimit, write_fails.WriteFails, lost_reply.LostReply)
"""Other faults are pruned on the strength of these, so only in a run that has them all."""
