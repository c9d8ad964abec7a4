// Gives an order that lapsed though it was paid its seats after all.
const { holdSeats } = require("../catalogue/seats");
const ledger = require("../gifts/ledger");
const { queuePaymentCheck } = require("../jobs/kinds");
const { fulfil } = require("../orders/fulfilment");
const { pageOf } = require("./charges");

// The show and the seats stay as they are until the transaction ends.
async function canHaveSeats(tx, order, seatIds) {
  const show = await tx.one("select *, starts_at <= now() as begun from shows where id = $1 for share", order.show_id);
  if (show.status !== "on_sale" || show.begun) return false;

  const seats = await tx.rows("select * from seats where id = any($1) order by id for no key update", seatIds);
  return seats.every((seat) => !seat.order_id && !seat.blocked);
}

async function giftCardHoldsPart(tx, order) {
  if (!order.gift_amount) return true;
  await tx.rows("select from gift_cards where id = $1 for no key update", order.gift_card_id);
  return (await ledger.fetchCard(tx, order.gift_card_id)).balance >= order.gift_amount;
}

// Says whether it did.
async function reinstate(db, order, payment) {
  const page = await pageOf(payment);
  return db.transaction(async (tx) => {
    if (!(await canHaveSeats(tx, order, order.seat_ids)) || !(await giftCardHoldsPart(tx, order))) return false;
    // An order can have only one entry of each kind, so its first spending is made to stand.
    await tx.rows("delete from gift_entries where order_id = $1 and kind = 'release'", order.id);
    await holdSeats(tx, order);
    await tx.rows("update orders set status = 'clearing', session_id = $2 where id = $1", order.id, page.id);
    if (payment.arrived) await fulfil(tx, order, payment);
    // The debit may have ended since we asked.
    else await queuePaymentCheck(tx, order.id);
    return true;
  });
}

module.exports = { canHaveSeats, reinstate };
