// What has happened to a charge since it was paid.
const { sum } = require("../money");
const { everyPage, stripe } = require("./client");

const OPEN_DISPUTE = ["needs_response", "under_review"];

// Oldest first.
async function refundsOf(chargeId) {
  return (await everyPage(stripe.refunds.list({ charge: chargeId, limit: 100 }))).reverse();
}

function hasFailed(refund) {
  return refund.status === "failed" || refund.status === "canceled";
}

// The amount that the bank has taken back, and whether it may yet return it.
async function disputesOf(chargeId) {
  const disputes = await everyPage(stripe.disputes.list({ charge: chargeId, limit: 100 }));
  const open = disputes.filter((dispute) => OPEN_DISPUTE.includes(dispute.status));
  const lost = disputes.filter((dispute) => dispute.status === "lost");
  const amount = sum([...open, ...lost], (dispute) => dispute.amount);
  if (open.length) return { amount, status: "open" };
  return { amount, status: lost.length ? "lost" : null };
}

module.exports = { disputesOf, hasFailed, refundsOf };
