const Stripe = require("stripe");
const config = require("../config");

const stripe = new Stripe(config.stripe.secretKey, { maxNetworkRetries: 1, timeout: 20_000, telemetry: false });

async function everyPage(list) {
  const items = [];
  for await (const item of list) items.push(item);
  return items;
}

module.exports = { everyPage, stripe };
