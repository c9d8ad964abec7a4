// Buying a gift card. It is pending until its payment has arrived, and then active, or else lapsed.
const ids = require("../ids");
const log = require("../log");
const { queueMail } = require("../mail/outbox");
const { dollars, sum } = require("../money");
const { disputesOf, hasFailed, refundsOf } = require("../stripe/charges");
const { createSession, fetchSession, outcomeOf, paymentOf } = require("../stripe/sessions");
const ledger = require("./ledger");

function withCard(db, id, work) {
  return db.locked(`gift:${id}`, async () => work(await ledger.fetchCard(db, id)));
}

async function startPurchase(db, customer, wish) {
  const { id } = await db.one(
    `insert into gift_cards (code, customer_id, reference, amount, recipient, message) values ($1, $2, $3, $4, $5, $6)
     on conflict (customer_id, reference) do update set reference = excluded.reference returning id`,
    ids.giftCode(),
    customer.id,
    wish.reference,
    wish.amount,
    wish.recipient ?? customer.email,
    wish.message,
  );
  await withCard(db, id, async (card) => {
    if (card.status !== "pending" || card.session_id) return;
    const session = await createSession({
      email: customer.email,
      name: `Gift card for ${dollars(card.amount)}`,
      amount: card.amount,
      metadata: { box_office_gift_card: String(card.id) },
    });
    await db.rows("update gift_cards set session_id = $2, checkout_url = $3 where id = $1", id, session.id, session.url);
  });
  return ledger.fetchCard(db, id);
}

function activate(db, card, payment) {
  return db.transaction(async (tx) => {
    await tx.rows(
      "update gift_cards set status = 'active', payment_intent_id = $2, charge_id = $3 where id = $1",
      card.id,
      payment.intentId,
      payment.chargeId,
    );
    await ledger.load(tx, card);
    await queueMail(tx, card.recipient, "giftCard", { card });
    log.info("gift card paid", { card: card.id });
  });
}

async function followSession(db, card) {
  const session = await fetchSession(card.session_id);
  const outcome = outcomeOf(session);
  if (outcome === "paid") {
    await activate(db, card, paymentOf(session));
  } else if (outcome === "expired" || outcome === "failed") {
    await db.rows("update gift_cards set status = 'lapsed' where id = $1", card.id);
  }
}

async function followPayment(db, card) {
  const refunds = (await refundsOf(card.charge_id)).filter((refund) => !hasFailed(refund));
  const disputes = await disputesOf(card.charge_id);
  const lost = Math.min(card.amount, sum(refunds, (refund) => refund.amount) + disputes.amount);
  await db.transaction((tx) => ledger.withdraw(tx, card.id, lost));
}

function checkPurchase(db, cardId) {
  return withCard(db, cardId, async (before) => {
    if (before.status === "pending") await followSession(db, before);
    const card = await ledger.fetchCard(db, cardId);
    if (card.charge_id) await followPayment(db, card);
  });
}

module.exports = { checkPurchase, startPurchase };
