// Pays out the refunds that were requested. The caller holds the order's lock.
const { stripe } = require("../stripe/client");
const { withKey } = require("../stripe/keys");
const { completeRefund, refundedOf, refundsOn } = require("./store");

// Stripe does not refund a payment that the bank has taken back.
async function refundableAtStripe(db, order) {
  if (!order.charge_id || order.dispute_status) return 0;
  return Math.max(0, order.card_amount - (await refundedOf(db, order.id)).card);
}

function createAtStripe(db, order, refund, amount) {
  return withKey(db, order, `refund:${refund.id}:${amount}`, (options) =>
    stripe.refunds.create(
      {
        charge: order.charge_id,
        amount,
        reason: "requested_by_customer",
        metadata: { box_office_refund: String(refund.id) },
      },
      options,
    ),
  );
}

async function sendRefunds(db, order) {
  if (order.dispute_status === "open") return;
  const requested = (await refundsOn(db, order.id)).filter((refund) => refund.status === "requested");
  for (const refund of requested) {
    const amount = Math.min(refund.requested_amount, await refundableAtStripe(db, order));
    const atStripe = amount ? await createAtStripe(db, order, refund, amount) : null;
    await completeRefund(db, order, refund, atStripe);
  }
}

module.exports = { sendRefunds };
