// What support needs to answer a customer.
const express = require("express");
const { findByEmail } = require("../accounts/customers");
const { setHidden } = require("../audience/reviews");
const { found } = require("../errors");
const ledger = require("../gifts/ledger");
const { route } = require("../http");
const queue = require("../jobs/queue");
const { fetchOrder, ordersOf } = require("../orders/store");
const { staffOrderView, viewAll } = require("../orders/views");
const { requestRefund, ticketNumbers } = require("../refunds/requests");
const check = require("../validate");

const router = express.Router();

async function orderIn(db, request) {
  return found(await fetchOrder(db, request.params.id), "order");
}

router.get(
  "/orders",
  route(async (db, request) => {
    const customer = await findByEmail(db, check.email(request.query.email));
    return { orders: await viewAll(db, customer ? await ordersOf(db, customer.id) : [], staffOrderView) };
  }),
);

router.get(
  "/orders/:id",
  route(async (db, request) => staffOrderView(db, await orderIn(db, request))),
);

router.post(
  "/orders/:id/refunds",
  route(async (db, request) => {
    const order = await orderIn(db, request);
    await requestRefund(db, order.id, ticketNumbers(request.body), "staff");
    return staffOrderView(db, order);
  }),
);

router.get(
  "/gift-cards/:code",
  route(async (db, request) => {
    const card = found(await ledger.findByCode(db, request.params.code), "gift card");
    return { code: card.code, amount: card.amount, entries: await ledger.entriesOf(db, card.id) };
  }),
);

router.patch(
  "/reviews/:id",
  route((db, request) => setHidden(db, check.id(request.params.id, "review"), request.body.hidden === true)),
);

router.get(
  "/jobs",
  route(async (db) => ({ failing: await queue.failing(db) })),
);

router.post(
  "/jobs/:id/retry",
  route(async (db, request) => found(await queue.hurry(db, check.id(request.params.id, "job")), "job")),
);

module.exports = router;
