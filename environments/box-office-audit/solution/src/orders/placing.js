// Making an order: its seats, the gift card's part, and the page on which to pay the rest.
const { chooseSeats, holdSeats } = require("../catalogue/seats");
const { conflict, found } = require("../errors");
const ledger = require("../gifts/ledger");
const ids = require("../ids");
const { SMALLEST_CHARGE, sum } = require("../money");
const { openCheckout } = require("./checkout");
const { fulfil } = require("./fulfilment");
const { fetchOrder, findByReference } = require("./store");

const HOLD_MINUTES = 120;

// The show cannot be cancelled or withdrawn until the transaction ends.
async function showOnSale(tx, showId) {
  const show = await tx.one("select *, starts_at <= now() as begun from shows where id = $1 for share", showId);
  found(show && show.status !== "draft", "show");
  if (show.status !== "on_sale" || show.begun) throw conflict("not_on_sale", "This show is not on sale");
  return show;
}

function giftPart(total, balance) {
  if (balance >= total) return total;
  return Math.max(0, Math.min(balance, total - SMALLEST_CHARGE));
}

async function insertOrder(tx, customer, wish) {
  const show = await showOnSale(tx, wish.showId);
  const seats = await chooseSeats(tx, show.id, wish);
  const total = sum(seats, (seat) => seat.price);

  const card = wish.giftCode ? await ledger.lockForSpending(tx, wish.giftCode) : null;
  const giftAmount = card ? giftPart(total, card.balance) : 0;

  const organiser = await tx.one("select share_percent from organisers where id = $1", show.organiser_id);
  const order = await tx.one(
    `insert into orders (id, transfer_group, customer_id, reference, show_id, total, gift_card_id, gift_amount,
                         card_amount, share_percent, seat_ids, held_until)
     values ($1, $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, now() + make_interval(mins => $11))
     returning *`,
    ids.orderId(),
    customer.id,
    wish.reference,
    show.id,
    total,
    giftAmount ? card.id : null,
    giftAmount,
    total - giftAmount,
    organiser.share_percent,
    seats.map((seat) => seat.id),
    HOLD_MINUTES,
  );
  await holdSeats(tx, order);
  if (giftAmount) await ledger.spend(tx, order);
  if (!order.card_amount) await fulfil(tx, order, {});
  return order;
}

async function placeOrder(db, customer, wish) {
  const order = await db.transaction(async (tx) => {
    // A repeat of the request waits here, and then finds the order.
    await tx.rows("select from customers where id = $1 for no key update", customer.id);
    return (await findByReference(tx, customer.id, wish.reference)) ?? insertOrder(tx, customer, wish);
  });
  if (order.card_amount) await openCheckout(db, order.id, customer);
  return fetchOrder(db, order.id);
}

module.exports = { placeOrder };
