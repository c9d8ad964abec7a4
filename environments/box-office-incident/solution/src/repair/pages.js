// Shuts the pages that could take a payment for nothing. An order or a gift card records only its last page.
const { everyPage, stripe } = require("../stripe/client");
const { expireSession } = require("../stripe/sessions");

// Under the owner's lock, since a new page is stored a moment after it is made.
function shutUnlessPresent(db, page, lock, table, id) {
  return db.locked(`${lock}:${id}`, async () => {
    const owner = await db.one(`select status, session_id from ${table} where id = $1`, id);
    if (owner?.status !== "pending" || owner.session_id !== page.id) await expireSession(page.id);
  });
}

// Gives the number of pages of each order that have accepted a payment.
async function reviewPages(db) {
  const accepted = new Map();
  for (const page of await everyPage(stripe.checkout.sessions.list({ limit: 100 }))) {
    const { box_office_order: orderId, box_office_gift_card: cardId } = page.metadata ?? {};
    if (page.status === "complete" && orderId) accepted.set(orderId, (accepted.get(orderId) ?? 0) + 1);
    if (page.status !== "open") continue;
    if (orderId) await shutUnlessPresent(db, page, "order", "orders", orderId);
    if (cardId) await shutUnlessPresent(db, page, "gift", "gift_cards", cardId);
  }
  return accepted;
}

module.exports = { reviewPages };
