"""The time that the app and its servers see."""
