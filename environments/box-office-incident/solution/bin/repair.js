// Puts the data right after the outage. Each step works from the present state, so it can be run again.
// It stops at the first error, since a younger order must not get seats that an older one has a claim to.
const { runCommand } = require("../src/command");
const { checkPurchase } = require("../src/gifts/purchases");
const { checkPayment, closeOrder } = require("../src/orders/checkout");
const { settleOrder } = require("../src/orders/settlement");
const { isUnpaid } = require("../src/orders/store");
const { takeBackMisplacedShares } = require("../src/repair/handSent");
const { reviewPages } = require("../src/repair/pages");

async function catchUpOrder(db, order) {
  if (order.status === "pending" && order.overdue) await closeOrder(db, order.id);
  if (isUnpaid(order) && order.session_id) await checkPayment(db, order.id);
  await settleOrder(db, order.id);
}

runCommand("repair", async (db) => {
  await takeBackMisplacedShares(db);
  const accepted = await reviewPages(db);

  const cards = await db.rows("select id from gift_cards where session_id is not null order by id");
  for (const card of cards) await checkPurchase(db, card.id);
  const orders = await db.rows("select *, held_until <= now() as overdue from orders order by created_at, id");
  for (const order of orders) await catchUpOrder(db, order);

  // Only now is it known which seats are free, and what the gift cards hold.
  for (const { id } of orders.filter((order) => order.review)) {
    const order = await db.one("update orders set review = 'done' where id = $1 returning *", id);
    const spare = (accepted.get(id) ?? 0) - (order.status === "paid" ? 1 : 0);
    if (spare > 0) await settleOrder(db, id);
  }
  return { orders: orders.length, cards: cards.length };
});
