// Stripe's hosted payment page, for tickets and for gift cards.
const config = require("../config");
const { CURRENCY } = require("../money");
const { stripe } = require("./client");

// `metadata` leads the page's events back to what it sells.
function createSession({ email, name, amount, metadata, transferGroup }) {
  return stripe.checkout.sessions.create({
    mode: "payment",
    customer_email: email,
    line_items: [{ quantity: 1, price_data: { currency: CURRENCY, unit_amount: amount, product_data: { name } } }],
    metadata,
    payment_intent_data: { description: name, metadata, transfer_group: transferGroup },
    success_url: `${config.publicUrl}/thanks`,
  });
}

function fetchSession(id) {
  return stripe.checkout.sessions.retrieve(id, { expand: ["payment_intent"] });
}

function expireSession(id) {
  return stripe.checkout.sessions.expire(id, { expand: ["payment_intent"] });
}

// One of open, expired, paid, clearing (a bank debit is on its way) and failed (it bounced).
function outcomeOf(session) {
  if (session.status !== "complete") return session.status;
  const { status } = session.payment_intent;
  if (status === "succeeded") return "paid";
  return ["requires_payment_method", "canceled"].includes(status) ? "failed" : "clearing";
}

function paymentOf(session) {
  return { intentId: session.payment_intent.id, chargeId: session.payment_intent.latest_charge };
}

module.exports = { createSession, expireSession, fetchSession, outcomeOf, paymentOf };
