// Copies Stripe's refunds of an order into ours. The caller holds the order's lock.
const ledger = require("../gifts/ledger");
const log = require("../log");
const { mailCustomer } = require("../mail/outbox");
const { hasFailed, refundsOf } = require("../stripe/charges");
const { completeRefund, refundsOn } = require("./store");

function insertFromDashboard(db, order, atStripe) {
  return db.one(
    `insert into refunds (order_id, origin, status, requested_amount, card_amount, stripe_refund_id)
     values ($1, 'dashboard', 'sent', $2, $2, $3) returning *`,
    order.id,
    atStripe.amount,
    atStripe.id,
  );
}

async function rowFor(db, order, rows, atStripe) {
  const recorded = rows.find((row) => row.stripe_refund_id === atStripe.id);
  if (recorded) return recorded;
  const request = rows.find((row) => String(row.id) === atStripe.metadata.box_office_refund);
  if (request?.status === "requested") return completeRefund(db, order, request, atStripe);
  return insertFromDashboard(db, order, atStripe);
}

function creditInstead(db, order, refund) {
  return db.transaction(async (tx) => {
    await tx.rows("update refunds set status = 'failed' where id = $1", refund.id);
    const card = await ledger.issueCredit(tx, order.customer_id, `refund-${refund.id}`, refund.card_amount);
    await mailCustomer(tx, order.customer_id, "refundFailed", { order, card });
    log.warn("refund failed", { order: order.id, amount: refund.card_amount });
  });
}

async function mirrorRefunds(db, order) {
  for (const atStripe of await refundsOf(order.charge_id)) {
    const refund = await rowFor(db, order, await refundsOn(db, order.id), atStripe);
    if (refund.status === "sent" && hasFailed(atStripe)) await creditInstead(db, order, refund);
  }
}

module.exports = { mirrorRefunds };
