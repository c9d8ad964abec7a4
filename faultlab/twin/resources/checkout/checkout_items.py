"""The line items of a Checkout Session. They live inside it; this says what they can expand."""

from faultlab.twin.resource import Resource
from faultlab.twin.resources.checkout import basket

RESOURCE = Resource("item", includes={"discounts": basket.discounts_of, "taxes": lambda world, line: []})
