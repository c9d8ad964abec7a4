// Lets another payment pay for an order, as if it had from the start. The caller holds the order's lock.
const { holdSeats } = require("../catalogue/seats");
const { insertRequest, refundsOn } = require("../refunds/store");
const { canHaveSeats } = require("./reinstating");

// A ticket that is returned is voided in the transaction that makes its request, so the two have the same time.
function ticketsLostToRefund(db, order) {
  if (order.called_off) return [];
  return db.rows(
    `select * from tickets t where order_id = $1 and voided_at is not null and not exists (
       select from refunds r
       where r.order_id = t.order_id and r.origin in ('customer', 'staff') and r.created_at = t.voided_at)`,
    order.id,
  );
}

// Refunds of the old payment no longer count for the order, so what it was owed from them it is owed again.
async function detachRefunds(tx, order) {
  for (const refund of await refundsOn(tx, order.id)) {
    if (refund.status === "requested") continue;
    // From now on its credit is looked up by Stripe's id.
    await tx.rows(
      "update gift_cards set credit_for = $2 where credit_for = $1",
      `refund-${refund.id}`,
      `refund-${refund.stripe_refund_id}`,
    );
    if (refund.origin === "dashboard") {
      await tx.rows("delete from refunds where id = $1", refund.id);
      continue;
    }
    await tx.rows(
      `update refunds set status = 'sent', requested_amount = gift_amount, card_amount = 0, stripe_refund_id = null
       where id = $1`,
      refund.id,
    );
    const owed = refund.requested_amount - refund.gift_amount;
    if (owed) await insertRequest(tx, order, "staff", owed);
  }
}

// `lost` are the tickets to bring back. Says whether it did.
function replacePayment(db, order, payment, lost) {
  return db.transaction(async (tx) => {
    if (lost.length) {
      const seatIds = lost.map((ticket) => ticket.seat_id);
      if (!(await canHaveSeats(tx, order, seatIds))) return false;
      await holdSeats(tx, { id: order.id, seat_ids: seatIds });
      await tx.rows("update tickets set voided_at = null where order_id = $1 and seat_id = any($2)", order.id, seatIds);
    }
    await detachRefunds(tx, order);
    await tx.rows(
      `update orders set payment_intent_id = $2, charge_id = $3, disputed_amount = 0, dispute_status = null
       where id = $1`,
      order.id,
      payment.intentId,
      payment.chargeId,
    );
    return true;
  });
}

module.exports = { replacePayment, ticketsLostToRefund };
