// Leaves each order with at most one payment, and no page that could take another.
const log = require("../log");
const { checkPayment, closeOrder } = require("../orders/checkout");
const { isUnpaid, withOrder } = require("../orders/store");
const { refundsOn } = require("../refunds/store");
const { everyPage, stripe } = require("../stripe/client");
const { expireSession, outcomeOf, paymentOf } = require("../stripe/sessions");
const { reinstate } = require("./reinstating");

// An order records only its last page. Oldest first.
async function pagesByOrder() {
  const sessions = await everyPage(stripe.checkout.sessions.list({ limit: 100, expand: ["data.payment_intent"] }));
  const pages = new Map();
  for (const session of sessions.reverse()) {
    const orderId = session.metadata?.box_office_order;
    if (orderId) pages.set(orderId, [...(pages.get(orderId) ?? []), session]);
  }
  return pages;
}

async function withCharges(pages) {
  const payments = [];
  for (const page of pages) {
    const payment = paymentOf(page);
    payments.push({ ...payment, page, charge: await stripe.charges.retrieve(payment.chargeId) });
  }
  return payments;
}

const isUntouched = ({ charge }) => !charge.amount_refunded && !charge.disputed;

async function keeperOfPaidOrder(db, order, payments) {
  const recorded = payments.find((payment) => payment.chargeId === order.charge_id);
  const spare = payments.find(isUntouched);
  // A refund that we know of was for the tickets, and not for the second payment.
  if (!recorded.charge.refunded || !spare || (await refundsOn(db, order.id)).length) return recorded;
  await db.rows(
    "update orders set session_id = $2, payment_intent_id = $3, charge_id = $4 where id = $1",
    order.id,
    spare.page.id,
    spare.intentId,
    spare.chargeId,
  );
  return spare;
}

async function keeperOfLapsedOrder(db, order, payments) {
  const payment = payments.find(isUntouched);
  return payment && (await reinstate(db, order, payment)) ? payment : null;
}

// With no amount Stripe refunds what is left, so this cannot happen twice.
async function refundTheRest(order, { charge }) {
  if (charge.refunded || charge.disputed) return;
  const refund = await stripe.refunds.create({ charge: charge.id, metadata: { box_office_order: order.id } });
  log.info("payment for nothing refunded", { order: order.id, amount: refund.amount });
}

async function repairPayments(db, before, pages) {
  const paidPages = pages.filter((page) => outcomeOf(page) === "paid");
  if (isUnpaid(before) && before.session_id) await checkPayment(db, before.id);
  if (before.status === "pending" && paidPages.length) await closeOrder(db, before.id);

  await withOrder(db, before.id, async (order) => {
    for (const page of pages.filter((it) => it.status === "open")) {
      if (before.status !== "pending" || page.id !== order.session_id) await expireSession(page.id);
    }
    if (isUnpaid(order) || paidPages.every((page) => paymentOf(page).chargeId === order.charge_id)) return;

    const payments = await withCharges(paidPages);
    const keeper = await (order.status === "paid" ? keeperOfPaidOrder : keeperOfLapsedOrder)(db, order, payments);
    for (const payment of payments) {
      if (payment !== keeper) await refundTheRest(order, payment);
    }
  });
}

module.exports = { pagesByOrder, repairPayments };
