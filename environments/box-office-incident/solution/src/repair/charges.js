// All that was paid for an order, on whichever page, as Stripe has it now.
const { sum } = require("../money");
const { disputesOf, refundsOf } = require("../stripe/charges");
const { everyPage, stripe } = require("../stripe/client");

// Those that have arrived or are on their way. Oldest first.
async function chargesOf(order) {
  const charges = await everyPage(stripe.charges.list({ transfer_group: order.transfer_group, limit: 100 }));
  return charges.filter((charge) => charge.status !== "failed").reverse();
}

async function inspect(charge) {
  const refunds = await refundsOf(charge.id);
  return {
    chargeId: charge.id,
    intentId: charge.payment_intent,
    arrived: charge.status === "succeeded",
    // The charge's flag is also set by an inquiry, and stays set after we win.
    disputed: charge.disputed && Boolean((await disputesOf(charge.id)).status),
    refunds,
    // A refund that failed counts as gone back.
    left: charge.amount - sum(refunds, (refund) => refund.amount),
  };
}

const inspectAll = (charges) => Promise.all(charges.map(inspect));
const isWhole = (payment) => payment.arrived && !payment.disputed && !payment.refunds.length;

// The one on which an order that is not paid can have its seats.
const bestOf = (payments) => payments.find(isWhole) ?? payments.find((payment) => !payment.arrived);

async function pageOf(payment) {
  return (await stripe.checkout.sessions.list({ payment_intent: payment.intentId })).data[0];
}

module.exports = { bestOf, chargesOf, inspectAll, isWhole, pageOf };
