"""Lets any login in, and keeps the app from setting the server up to reach files or the network."""

import re

from faultlab.app.services.redis.resp import Command

_HARMLESS_SETTING = re.compile(
    rb"(?i)notify-keyspace-events|maxmemory[\w-]*|timeout|tcp-keepalive|hz|save|appendonly|appendfsync"
    rb"|stop-writes-on-bgsave-error|(slowlog|lazyfree|latency|hash|list|set|zset|stream)-[\w-]+"
    rb"|client-output-buffer-limit|lua-time-limit|busy-reply-threshold"
)
_ACL_READS = (b"WHOAMI", b"LIST", b"USERS", b"GETUSER", b"CAT", b"GENPASS", b"LOG", b"HELP")


def answered_with(error: bytes) -> Command:
    """Has the server itself give this error, so that it comes in its turn among the replies."""
    return [b"EVAL", b"return {err = ARGV[1]}", b"0", error]


def admitted(name: bytes, command: Command) -> Command:
    """What the server is sent in this command's place."""
    if name == b"AUTH" and len(command) in (2, 3):
        return [name, b"default", b"any"]
    if name == b"HELLO":
        for at in range(2, len(command) - 2):
            if command[at].upper() == b"AUTH":
                return [*command[: at + 1], b"default", *command[at + 2 :]]
    if name == b"CONFIG" and len(command) > 2 and command[1].upper() != b"GET":
        for setting in command[2::2]:
            if not _HARMLESS_SETTING.fullmatch(setting):
                told = re.sub(rb"[^\w-]", b"?", setting[:60])
                return answered_with(b"ERR Unsupported CONFIG parameter: " + told)
    if name == b"ACL" and len(command) > 1 and command[1].upper() not in _ACL_READS:
        return answered_with(b"NOPERM this user has no permissions to run the 'acl' command or its subcommand")
    return command
