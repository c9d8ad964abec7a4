// Brings a paid order, its refunds and its organiser's share into line with Stripe and with one another.
const { settleShare } = require("../organisers/shares");
const { refundCancelledOrder } = require("../refunds/cancellation");
const { mirrorRefunds } = require("../refunds/mirror");
const { sendRefunds } = require("../refunds/sending");
const { refundedOf } = require("../refunds/store");
const { disputesOf } = require("../stripe/charges");
const { voidTickets } = require("../tickets/store");
const { withOrder } = require("./store");

async function mirrorDisputes(db, order) {
  const { amount, status } = await disputesOf(order.charge_id);
  if (amount === order.disputed_amount && status === order.dispute_status) return;
  await db.rows("update orders set disputed_amount = $2, dispute_status = $3 where id = $1", order.id, amount, status);
  Object.assign(order, { disputed_amount: amount, dispute_status: status });
}

function settleOrder(db, orderId) {
  return withOrder(db, orderId, async (order) => {
    if (order.status !== "paid") return;
    if (order.charge_id) {
      await mirrorDisputes(db, order);
      await mirrorRefunds(db, order);
    }
    if (order.called_off) await refundCancelledOrder(db, order);
    await sendRefunds(db, order);

    const refunded = await refundedOf(db, order.id);
    if (refunded.total >= order.total) await db.transaction((tx) => voidTickets(tx, order));
    await settleShare(db, order, refunded);
  });
}

module.exports = { settleOrder };
