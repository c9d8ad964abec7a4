"""The app's processes: starting, killing and restarting them, under a supervisor and with the SDK shims."""
