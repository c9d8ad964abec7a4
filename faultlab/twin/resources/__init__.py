"""One file for each kind of Stripe object, in a folder for each part of Stripe. `catalog` lists them.

A folder also holds the behaviour that its resources share, and imports only from those below it:
checkout and portal, billing, customers, payments and pricing, general.
"""
