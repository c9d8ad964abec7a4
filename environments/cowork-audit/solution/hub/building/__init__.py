"""Doors, lockers, parcels and visitors."""
