"""The member system of a coworking space."""
