// Leaves an order from before the mend with at most one payment. It is part of every settlement, since refunds and
// debits go on arriving before and after the repair. The caller holds the order's lock.
const ledger = require("../gifts/ledger");
const log = require("../log");
const { mailCustomer } = require("../mail/outbox");
const { sum } = require("../money");
const { fetchOrder, isUnpaid } = require("../orders/store");
const { refundedOf } = require("../refunds/store");
const { hasFailed, refundsOf } = require("../stripe/charges");
const { everyPage, stripe } = require("../stripe/client");
const { reinstate } = require("./reinstating");

// Oldest first.
async function chargesOf(order) {
  const charges = await everyPage(stripe.charges.list({ transfer_group: order.transfer_group, limit: 100 }));
  return charges.filter((charge) => charge.status === "succeeded").reverse();
}

// A refund that failed counts as gone back.
async function inspect(charge) {
  const refunds = await refundsOf(charge.id);
  const left = charge.amount - sum(refunds, (refund) => refund.amount);
  return { chargeId: charge.id, intentId: charge.payment_intent, disputed: charge.disputed, refunds, left };
}

const isUntouched = (payment) => !payment.refunds.length && !payment.disputed;

async function keeperOfPaidOrder(db, order, payments) {
  const recorded = payments.find((payment) => payment.chargeId === order.charge_id);
  const spare = payments.find(isUntouched);
  // A refund that we know of was for the tickets, and not for the second payment.
  if (recorded.left > 0 || !spare || (await refundedOf(db, order.id)).total) return recorded;
  await db.rows(
    "update orders set payment_intent_id = $2, charge_id = $3 where id = $1",
    order.id,
    spare.intentId,
    spare.chargeId,
  );
  return spare;
}

async function keeperOfLapsedOrder(db, order, payments) {
  const payment = payments.find(isUntouched);
  return payment && (await reinstate(db, order, payment)) ? payment : null;
}

function creditOnce(db, order, refund) {
  const reason = `refund-${refund.id}`;
  return db.transaction(async (tx) => {
    if (await tx.one("select 1 from gift_cards where credit_for = $1", reason)) return;
    const card = await ledger.issueCredit(tx, order.customer_id, reason, refund.amount);
    await mailCustomer(tx, order.customer_id, "refundFailed", { order, card });
  });
}

async function giveBack(db, order, { chargeId, disputed, refunds, left }) {
  // First, so that a failure of the refund leads back to the order.
  await db.rows("insert into spare_payments values ($1, $2) on conflict do nothing", chargeId, order.id);
  for (const refund of refunds.filter(hasFailed)) await creditOnce(db, order, refund);
  if (disputed || left <= 0) return;
  // Stripe refunds no more than is left, so this cannot happen twice.
  await stripe.refunds.create({ charge: chargeId, amount: left, metadata: { box_office_order: order.id } });
  log.info("payment for nothing refunded", { order: order.id, amount: left });
}

// Gives the order as it is afterwards.
async function settlePayments(db, order) {
  if (!order.review || isUnpaid(order)) return order;
  // Lapsed orders wait for the repair, which takes the oldest first.
  if (order.status !== "paid" && order.review === "due") return order;
  const charges = await chargesOf(order);
  if (charges.every((charge) => charge.id === order.charge_id)) return order;

  const payments = [];
  for (const charge of charges) payments.push(await inspect(charge));
  const keeper = await (order.status === "paid" ? keeperOfPaidOrder : keeperOfLapsedOrder)(db, order, payments);
  for (const payment of payments) {
    if (payment !== keeper) await giveBack(db, order, payment);
  }
  return fetchOrder(db, order.id);
}

module.exports = { settlePayments };
