"""Network faults on the real TCP connections between the app, Stripe and the database."""
