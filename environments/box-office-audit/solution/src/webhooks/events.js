// An event only says where to look. The job that it queues asks Stripe how things stand.
const { queueGiftCheck, queuePaymentCheck, queueSettlement } = require("../jobs/kinds");
const { queueOutstandingShares } = require("../organisers/outstanding");

async function sessionChanged(tx, session) {
  const order = await tx.one("select id from orders where session_id = $1", session.id);
  if (order) return queuePaymentCheck(tx, order.id);
  const card = await tx.one("select id from gift_cards where session_id = $1", session.id);
  if (card) await queueGiftCheck(tx, card.id);
}

// A payment that is not on record yet is looked at in full when it is recorded.
async function paymentChanged(tx, object) {
  const chargeId = object.object === "charge" ? object.id : object.charge;
  const order = await tx.one("select id from orders where charge_id = $1", chargeId);
  if (order) return queueSettlement(tx, order.id);
  const card = await tx.one("select id from gift_cards where charge_id = $1", chargeId);
  if (card) await queueGiftCheck(tx, card.id);
}

const HANDLERS = {
  "checkout.session.completed": sessionChanged,
  "checkout.session.async_payment_succeeded": sessionChanged,
  "checkout.session.async_payment_failed": sessionChanged,
  "checkout.session.expired": sessionChanged,
  "charge.refunded": paymentChanged,
  "refund.failed": paymentChanged,
  "charge.dispute.funds_withdrawn": paymentChanged,
  "charge.dispute.closed": paymentChanged,
};

async function acceptEvent(db, event) {
  const handle = HANDLERS[event.type];
  if (!handle) return;
  await db.transaction(async (tx) => {
    await tx.rows("insert into stripe_events (id, type) values ($1, $2) on conflict do nothing", event.id, event.type);
    await handle(tx, event.data.object);
  });
}

async function acceptAccountEvent(db, event) {
  if (event.type !== "account.updated") return;
  const organiser = await db.one("select id from organisers where stripe_account = $1", event.account);
  if (organiser) await queueOutstandingShares(db, organiser.id);
}

module.exports = { EVENT_TYPES: Object.keys(HANDLERS), acceptAccountEvent, acceptEvent };
