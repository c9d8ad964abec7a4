// A show that does not take place.
const { noticeOnceWithin } = require("../audience/notices");
const { fetchShow } = require("../catalogue/shows");
const { conflict, found } = require("../errors");
const { queueClosing, queueSettlement } = require("../jobs/kinds");
const log = require("../log");
const { voidTickets } = require("../tickets/store");
const { insertRequest, refundsOn } = require("./store");

// The orders are only marked here. Each is then dealt with by a job of its own.
function cancelShow(db, showId) {
  return db.transaction(async (tx) => {
    const show = found(await tx.one("select * from shows where id = $1 for no key update", showId), "show");
    if (show.status === "cancelled") return;
    if (show.status === "draft") throw conflict("draft", "A draft has nothing to cancel");
    await tx.rows("update shows set status = 'cancelled' where id = $1", show.id);

    const orders = await tx.rows(
      `update orders set called_off = true
       where show_id = $1 and status in ('pending', 'clearing', 'paid') returning id, status`,
      show.id,
    );
    for (const order of orders) {
      await (order.status === "pending" ? queueClosing : queueSettlement)(tx, order.id);
    }
    log.info("show cancelled", { show: show.id, orders: orders.length });
  });
}

// Asks for the whole total, of which only what has not gone back yet is sent.
async function refundCancelledOrder(db, order) {
  if ((await refundsOn(db, order.id)).some((refund) => refund.origin === "cancellation")) return;
  await db.transaction(async (tx) => {
    const voided = await voidTickets(tx, order);
    await insertRequest(tx, order, "cancellation", order.total);
    const show = await fetchShow(tx, order.show_id);
    // In one order, or two jobs with the same holders could deadlock.
    for (const customerId of new Set(voided.map((ticket) => ticket.holder_id).sort())) {
      await noticeOnceWithin(tx, "showCancelled", customerId, { show });
    }
  });
}

module.exports = { cancelShow, refundCancelledOrder };
