"""The command line: python -m hub COMMAND."""

import argparse
import importlib
import logging

# Imported on demand, so that a scheduled job does not load the web app and the Stripe SDK.
COMMANDS = {
    "migrate": ("hub.migrate", "apply", "Bring the database up to date"),
    "worker": ("hub.jobs.worker", "work", "Run queued jobs until stopped"),
    "hourly": ("hub.cron.hourly", "run", "Send reminders and tidy up"),
    "catch-up": ("hub.cron.catch_up", "run", "Fetch the events that Stripe could not deliver"),
    "change-prices": ("hub.repricing.launch", "run", "Launch the new price list"),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m hub")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, (_, _, summary) in COMMANDS.items():
        commands.add_parser(name, help=summary)
    module, function, _ = COMMANDS[parser.parse_args().command]
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s %(message)s")
    getattr(importlib.import_module(module), function)()


if __name__ == "__main__":
    main()
