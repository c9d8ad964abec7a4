// Leaves an order with no page that could take another payment.
const { checkPayment, closeOrder } = require("../orders/checkout");
const { isUnpaid, withOrder } = require("../orders/store");
const { everyPage, stripe } = require("../stripe/client");
const { expireSession, outcomeOf } = require("../stripe/sessions");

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

async function reviewPages(db, before, pages) {
  if (!pages.length) return;
  if (isUnpaid(before) && before.session_id) await checkPayment(db, before.id);
  if (before.status === "pending" && pages.some((page) => outcomeOf(page) === "paid")) await closeOrder(db, before.id);

  await withOrder(db, before.id, async (order) => {
    for (const page of pages.filter((it) => it.status === "open")) {
      if (before.status !== "pending" || page.id !== order.session_id) await expireSession(page.id);
    }
    if (order.review === "due") await db.rows("update orders set review = 'done' where id = $1", order.id);
  });
}

module.exports = { pagesByOrder, reviewPages };
