"""Moving memberships to the new price list, as docs/PRICE-CHANGE.md lays down."""
