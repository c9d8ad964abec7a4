import pytest

from faultlab.manifest import evaluate, pick

TRUTH = {"payments": 3, "full_refunds": 1, "amount_paid": 0, "status": "active", "cancels": False}
REPLY = {"items": [{"id": "a"}, {"id": "b", "paid": True}], "x-y": {"0": 5}}


@pytest.mark.parametrize(
    ("expect", "value"),
    [
        ("100 * (payments - full_refunds)", 200),
        ("status in ('active', 'trialing') and not cancels", True),
        ("'pro' if status not in ['none'] else null", "pro"),
        ("max(0, min(payments,\n 2)) + round(7 / 2) // 1", 6),
        ("cancels == false", True),
    ],
)
def test_evaluate(expect, value):
    assert evaluate(expect, TRUTH) == value


@pytest.mark.parametrize(
    ("expect", "said"),
    [
        ("payments / amount_paid", "divides by zero"),
        ("status + 1", "cannot be"),
        ("9 ** 9 ** 9", "cannot be"),
    ],
)
def test_what_cannot_be_worked_out_is_said_plainly(expect, said):
    with pytest.raises(ValueError, match=said):
        evaluate(expect, TRUTH)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("items.0.id", "a"),
        ("items.-1.id", "b"),
        ("items.2.id", None),
        ("x-y.0", 5),
        ("items[1].id", "b"),
        ("length(items[?paid])", 1),
        ("length(missing)", None),
        ("length(items[?id > `0`])", None),
        ("merge(items[0], missing)", None),
        ("@", REPLY),
    ],
)
def test_pick(path, value):
    assert pick(path, REPLY) == value
