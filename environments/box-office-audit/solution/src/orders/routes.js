const express = require("express");
const { signedIn } = require("../accounts/sessions");
const { found, invalid } = require("../errors");
const { requestRefund, ticketNumbers } = require("../refunds/requests");
const check = require("../validate");
const { route } = require("../http");
const { closeOrder } = require("./checkout");
const { placeOrder } = require("./placing");
const { fetchOrder, findByReference, ordersOf } = require("./store");
const { orderView, viewAll } = require("./views");

const MOST_SEATS = 12;

const router = express.Router();

function parseWish(body) {
  const labels = check.optional(body.seats, (seats) =>
    check.distinct(
      check.list(seats, "seats", MOST_SEATS, (label) => check.text(label, "A seat", 10).toUpperCase()),
      "seats",
    ),
  );
  const quantity = check.optional(body.quantity, (value) => check.integer(value, "quantity", 1, MOST_SEATS));
  if (Boolean(labels) === Boolean(quantity)) throw invalid("Give either seats or quantity");
  return {
    reference: check.text(body.reference, "reference", 100),
    showId: check.id(body.show, "show"),
    giftCode: check.optional(body.gift_card, (code) => check.text(code, "gift_card", 40)),
    labels,
    quantity,
  };
}

async function ownOrder(db, request) {
  const customer = await signedIn(db, request);
  return found(await findByReference(db, customer.id, request.params.reference), "order");
}

router.post(
  "/orders",
  route(async (db, request) => {
    const customer = await signedIn(db, request);
    return orderView(db, await placeOrder(db, customer, parseWish(request.body)));
  }),
);

router.get(
  "/orders",
  route(async (db, request) => {
    const customer = await signedIn(db, request);
    return { orders: await viewAll(db, await ordersOf(db, customer.id), orderView) };
  }),
);

router.get(
  "/orders/:reference",
  route(async (db, request) => orderView(db, await ownOrder(db, request))),
);

router.post(
  "/orders/:reference/abandon",
  route(async (db, request) => {
    const order = await ownOrder(db, request);
    await closeOrder(db, order.id);
    return orderView(db, await fetchOrder(db, order.id));
  }),
);

router.post(
  "/orders/:reference/refunds",
  route(async (db, request) => {
    const order = await ownOrder(db, request);
    await requestRefund(db, order.id, ticketNumbers(request.body), "customer");
    return orderView(db, order);
  }),
);

router.get("/thanks", (request, response) => {
  response.type("html").send("<!doctype html><title>Thank you</title><p>Thank you. We will confirm by email.");
});

module.exports = router;
