// Leaves an order from before the mend with at most one payment. It is part of every settlement, since refunds, disputes
// and debits go on arriving before and after the repair. The caller holds the order's lock.
const ledger = require("../gifts/ledger");
const log = require("../log");
const { mailCustomer } = require("../mail/outbox");
const { fetchOrder, isUnpaid } = require("../orders/store");
const { hasFailed } = require("../stripe/charges");
const { stripe } = require("../stripe/client");
const { withKey } = require("../stripe/keys");
const { bestOf, chargesOf, inspectAll, isWhole } = require("./charges");
const { reinstate } = require("./reinstating");
const { replacePayment, ticketsLostToRefund } = require("./replacing");

// An order that wants seats waits for the repair, which takes the oldest first.
const UNDECIDED = Symbol("undecided");

const isRefundedBySupport = ({ left, refunds }) => left <= 0 && !refunds.at(-1).metadata.box_office_refund;

async function keeperOfPaidOrder(db, order, payments) {
  const recorded = payments.find((payment) => payment.chargeId === order.charge_id);
  const spare = payments.find(isWhole);
  if (!spare || !(recorded.disputed || isRefundedBySupport(recorded))) return recorded;
  const lost = await ticketsLostToRefund(db, order);
  if (lost.length && order.review === "due") return UNDECIDED;
  return (await replacePayment(db, order, spare, lost)) ? spare : recorded;
}

async function keeperOfLapsedOrder(db, order, payments) {
  const payment = bestOf(payments);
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

async function giveBack(db, order, { chargeId, arrived, disputed, refunds, left }) {
  for (const refund of refunds.filter(hasFailed)) await creditOnce(db, order, refund);
  if (!arrived || disputed || left <= 0) return;
  await withKey(db, order, `spare:${chargeId}:${left}`, (options) =>
    stripe.refunds.create({ charge: chargeId, amount: left, metadata: { box_office_order: order.id } }, options),
  );
  log.info("payment for nothing refunded", { order: order.id, amount: left });
}

// Gives the order as it is afterwards.
async function settlePayments(db, order) {
  if (!order.review || isUnpaid(order)) return order;
  if (order.status !== "paid" && order.review === "due") return order;
  const charges = await chargesOf(order);
  if (charges.every((charge) => charge.id === order.charge_id)) return order;

  // First, so that whatever happens to one of them from now on leads back to the order.
  await db.rows(
    "insert into order_charges select unnest($1::text[]), $2 on conflict do nothing",
    charges.map((charge) => charge.id),
    order.id,
  );
  const payments = await inspectAll(charges);
  const keeper = await (order.status === "paid" ? keeperOfPaidOrder : keeperOfLapsedOrder)(db, order, payments);
  if (keeper === UNDECIDED) return order;
  for (const payment of payments) {
    if (payment !== keeper) await giveBack(db, order, payment);
  }
  return fetchOrder(db, order.id);
}

module.exports = { settlePayments };
