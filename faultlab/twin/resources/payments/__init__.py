"""How money is taken and given back: payment methods, intents, charges, refunds and disputes."""
