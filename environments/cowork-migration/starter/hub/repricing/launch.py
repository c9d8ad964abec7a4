"""The command `change-prices`."""


def run() -> None:
    raise SystemExit("change-prices is not written yet.")
