"""What memberships, day passes and bookings share in dealing with Stripe."""
