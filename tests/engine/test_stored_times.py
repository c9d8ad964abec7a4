from datetime import UTC, datetime

import pytest

from faultlab.engine.trial.stored_times import as_unix_time
from faultlab.manifest import gives_time

AT = 1_798_765_323


@pytest.mark.parametrize(
    "stored",
    [
        *(AT, float(AT), str(AT), AT * 1000, str(AT * 1000), AT * 10**6, datetime.fromtimestamp(AT, UTC)),
        *("2027-01-01T01:02:03.000Z", "2027-01-01 01:02:03", "2027-01-01 03:02:03+02", "2027-01-01 01:02:03 UTC"),
        *("2027-01-01 02:02:03 +0100", "2027-01-01"),
    ],
)
def test_a_moment_reads_the_same_however_it_is_stored(stored):
    assert as_unix_time(stored, [AT]) == AT


def test_other_values_stay_different():
    stored = ["2027-01-02", "2027-01-01T01:02:04Z", "never", None, "2027-13-45"]
    assert [as_unix_time(it, [AT]) for it in stored] == [1_798_848_000, AT + 1, "never", 0, "2027-13-45"]


def test_only_an_expect_whose_value_is_a_moment_is_read_so():
    assert all(map(gives_time, ["paid_until", "paid_until + 86400 if paid_until else null", "max(0, paid_until)"]))
    assert not any(map(gives_time, ["paid_until > now", "paid_until - now", "paid_until * 1000", "9 if now else 0"]))
