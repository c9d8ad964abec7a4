// Amounts are whole US cents everywhere.
const CURRENCY = "usd";

// The least that Stripe charges.
const SMALLEST_CHARGE = 50;

function sum(items, amountOf) {
  return items.reduce((total, item) => total + amountOf(item), 0);
}

function percentOf(amount, percent) {
  return Math.floor((amount * percent) / 100);
}

function dollars(amount) {
  return `$${(amount / 100).toFixed(2)}`;
}

module.exports = { CURRENCY, SMALLEST_CHARGE, dollars, percentOf, sum };
