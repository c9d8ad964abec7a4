// An order's payment page, from opening it to acting on its outcome.
const { fetchShow } = require("../catalogue/shows");
const log = require("../log");
const { createSession, expireSession, fetchSession, outcomeOf, paymentOf } = require("../stripe/sessions");
const { fulfil, lapse } = require("./fulfilment");
const { isUnpaid, withOrder } = require("./store");

// A page's address leaves here only once it is stored, so no other page of the order can be paid.
function openCheckout(db, orderId, customer) {
  return withOrder(db, orderId, async (order) => {
    if (order.status !== "pending" || order.session_id) return;
    const show = await fetchShow(db, order.show_id);
    const session = await createSession({
      email: customer.email,
      name: `${order.seat_ids.length} × ${show.title}`,
      amount: order.card_amount,
      metadata: { box_office_order: order.id },
      transferGroup: order.transfer_group,
    });
    await db.rows("update orders set session_id = $2, checkout_url = $3 where id = $1", order.id, session.id, session.url);
    log.info("checkout opened", { order: order.id });
  });
}

async function applyOutcome(db, order, session) {
  const outcome = outcomeOf(session);
  if (outcome === "paid") {
    await db.transaction((tx) => fulfil(tx, order, paymentOf(session)));
  } else if (outcome === "clearing") {
    await db.rows("update orders set status = 'clearing' where id = $1", order.id);
  } else if (outcome !== "open") {
    await db.transaction((tx) => lapse(tx, order, outcome));
  }
}

function checkPayment(db, orderId) {
  return withOrder(db, orderId, async (order) => {
    if (isUnpaid(order)) await applyOutcome(db, order, await fetchSession(order.session_id));
  });
}

// Gives the session once it can no longer be paid.
async function shutPage(sessionId) {
  const session = await fetchSession(sessionId);
  if (session.status !== "open") return session;
  try {
    return await expireSession(sessionId);
  } catch (error) {
    // Stripe refuses to expire a session that has ended in the meantime.
    if (error.type !== "StripeInvalidRequestError") throw error;
    const latest = await fetchSession(sessionId);
    if (latest.status === "open") throw error;
    return latest;
  }
}

// The hold has run out, the customer has changed their mind, or the show is off.
function closeOrder(db, orderId) {
  return withOrder(db, orderId, async (order) => {
    if (order.status !== "pending") return;
    const session = order.session_id && (await shutPage(order.session_id));
    if (session?.status === "complete") return applyOutcome(db, order, session);
    await db.transaction((tx) => lapse(tx, order, "expired"));
  });
}

module.exports = { checkPayment, closeOrder, openCheckout };
