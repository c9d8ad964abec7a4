const express = require("express");
const { signedIn } = require("../accounts/sessions");
const { found } = require("../errors");
const { route } = require("../http");
const check = require("../validate");
const ledger = require("./ledger");
const { startPurchase } = require("./purchases");

const SMALLEST = 500;
const LARGEST = 50_000;

const router = express.Router();

function cardView(card) {
  return {
    reference: card.reference,
    status: card.status,
    amount: card.amount,
    balance: Math.max(0, card.balance),
    code: card.status === "active" ? card.code : null,
    url: card.status === "pending" ? card.checkout_url : null,
  };
}

router.post(
  "/gift-cards",
  route(async (db, request) => {
    const customer = await signedIn(db, request);
    const { body } = request;
    const card = await startPurchase(db, customer, {
      reference: check.text(body.reference, "reference", 100),
      amount: check.integer(body.amount, "amount", SMALLEST, LARGEST),
      recipient: check.optional(body.recipient, (address) => check.email(address, "recipient")),
      message: check.optional(body.message, (message) => check.text(message, "message", 500)),
    });
    return cardView(card);
  }),
);

router.get(
  "/gift-cards",
  route(async (db, request) => {
    const customer = await signedIn(db, request);
    return { gift_cards: (await ledger.cardsOf(db, customer.id)).map(cardView) };
  }),
);

router.get(
  "/gift-cards/:code",
  route(async (db, request) => {
    const card = found(await ledger.findByCode(db, request.params.code), "gift card");
    const { code, amount, balance } = cardView(card);
    return { code, amount, balance };
  }),
);

module.exports = router;
