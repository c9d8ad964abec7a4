// Puts the data right after the outage. Each step works from the present state, so it can be run again.
// It stops at the first error, since a younger order must not get seats that an older one has a claim to.
const { runCommand } = require("../src/command");
const { checkPurchase } = require("../src/gifts/purchases");
const { settleOrder } = require("../src/orders/settlement");
const { takeBackHandSentShares } = require("../src/repair/handSent");
const { pagesByOrder, reviewPages } = require("../src/repair/pages");

runCommand("repair", async (db) => {
  const orders = await db.rows("select * from orders order by created_at, id");
  const pages = await pagesByOrder();
  await takeBackHandSentShares(new Set(orders.map((order) => order.id)));
  for (const order of orders) {
    await reviewPages(db, order, pages.get(order.id) ?? []);
    await settleOrder(db, order.id);
  }
  const cards = await db.rows("select id from gift_cards where session_id is not null order by id");
  for (const card of cards) await checkPurchase(db, card.id);
  return { orders: orders.length, cards: cards.length };
});
