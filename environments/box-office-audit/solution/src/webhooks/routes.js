const express = require("express");
const config = require("../config");
const { invalid } = require("../errors");
const { route } = require("../http");
const { stripe } = require("../stripe/client");
const { acceptAccountEvent, acceptEvent } = require("./events");

const router = express.Router();
router.use(express.raw({ type: () => true, limit: "2mb" }));

function verified(request, secret) {
  try {
    return stripe.webhooks.constructEvent(request.body, request.get("stripe-signature"), secret);
  } catch {
    throw invalid("The signature does not match");
  }
}

router.post(
  "/webhook",
  route((db, request) => acceptEvent(db, verified(request, config.stripe.webhookSecret))),
);

router.post(
  "/connect",
  route((db, request) => acceptAccountEvent(db, verified(request, config.stripe.connectSecret))),
);

module.exports = router;
