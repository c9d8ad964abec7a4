// The two ends of an unpaid order. Each runs in the caller's transaction.
const { releaseSeats, seatsOf } = require("../catalogue/seats");
const { fetchShow } = require("../catalogue/shows");
const ledger = require("../gifts/ledger");
const { queueSettlement } = require("../jobs/kinds");
const log = require("../log");
const { mailCustomer } = require("../mail/outbox");
const { issueTickets } = require("../tickets/store");

// `payment` is empty if a gift card paid for everything.
async function fulfil(tx, order, payment) {
  await tx.rows(
    "update orders set status = 'paid', paid_at = now(), payment_intent_id = $2, charge_id = $3 where id = $1",
    order.id,
    payment.intentId,
    payment.chargeId,
  );
  const seats = await seatsOf(tx, order);
  await issueTickets(tx, order, seats);
  const show = await fetchShow(tx, order.show_id);
  await mailCustomer(tx, order.customer_id, "tickets", { order, show, seats });
  await queueSettlement(tx, order.id);
  log.info("order paid", { order: order.id });
}

// `status` is expired or failed.
async function lapse(tx, order, status) {
  await tx.rows("update orders set status = $2 where id = $1", order.id, status);
  await releaseSeats(tx, order, order.seat_ids);
  if (order.gift_amount) await ledger.release(tx, order);
  if (status === "failed") await mailCustomer(tx, order.customer_id, "debitFailed", { order });
  log.info("order lapsed", { order: order.id, status });
}

module.exports = { fulfil, lapse };
