// What an earlier page of an unpaid order accepted stands too. The caller holds the order's lock.
const { fetchOrder, isUnpaid } = require("../orders/store");
const { expireSession, fetchSession, outcomeOf } = require("../stripe/sessions");
const { bestOf, chargesOf, inspectAll, pageOf } = require("./charges");

// Makes that page the order's present one, if it has got further. Gives the order as it is afterwards.
async function turnToBestPage(db, order) {
  if (!order.review || !isUnpaid(order)) return order;
  const present = await fetchSession(order.session_id);
  const outcome = outcomeOf(present);
  if (outcome === "paid") return order;

  const others = (await chargesOf(order)).filter((charge) => charge.payment_intent !== present.payment_intent?.id);
  const best = bestOf(await inspectAll(others));
  if (!best || (outcome === "clearing" && !best.arrived)) return order;
  if (outcome === "open") await expireSession(present.id);
  await db.rows("update orders set session_id = $2 where id = $1", order.id, (await pageOf(best)).id);
  return fetchOrder(db, order.id);
}

module.exports = { turnToBestPage };
