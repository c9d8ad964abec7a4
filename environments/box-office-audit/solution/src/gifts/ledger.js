// A gift card's balance is the sum of its entries. Those that write run in the caller's transaction.
const { conflict, found } = require("../errors");
const ids = require("../ids");

const WITH_BALANCE = `
  select c.*, (select coalesce(sum(e.amount), 0) from gift_entries e where e.gift_card_id = c.id) as balance
  from gift_cards c`;

const normalise = (code) => code.trim().toUpperCase();

function fetchCard(db, id) {
  return db.one(`${WITH_BALANCE} where c.id = $1`, id);
}

function findByCode(db, code) {
  return db.one(`${WITH_BALANCE} where c.code = $1 and c.status = 'active'`, normalise(code));
}

function cardsOf(db, customerId) {
  return db.rows(`${WITH_BALANCE} where c.customer_id = $1 order by c.id`, customerId);
}

function entriesOf(db, cardId) {
  return db.rows("select kind, amount, order_id, created_at from gift_entries where gift_card_id = $1 order by id", cardId);
}

// Other orders with this card wait until the transaction ends.
async function lockForSpending(tx, code) {
  await tx.rows("select from gift_cards where code = $1 for no key update", normalise(code));
  const card = found(await findByCode(tx, code), "gift card");
  if (card.balance <= 0) throw conflict("gift_card_empty", "Nothing is left on this gift card");
  return card;
}

// The table's unique indexes make a repeat harmless.
async function addEntry(tx, cardId, kind, amount, { orderId, refundId } = {}) {
  await tx.rows(
    `insert into gift_entries (gift_card_id, kind, amount, order_id, refund_id) values ($1, $2, $3, $4, $5)
     on conflict do nothing`,
    cardId,
    kind,
    amount,
    orderId,
    refundId,
  );
}

function load(tx, card) {
  return addEntry(tx, card.id, "load", card.amount);
}

function spend(tx, order) {
  return addEntry(tx, order.gift_card_id, "spend", -order.gift_amount, { orderId: order.id });
}

function release(tx, order) {
  return addEntry(tx, order.gift_card_id, "release", order.gift_amount, { orderId: order.id });
}

function refund(tx, order, { id, gift_amount: amount }) {
  return addEntry(tx, order.gift_card_id, "refund", amount, { orderId: order.id, refundId: id });
}

// `lost` is all that has gone back of the payment for the card.
async function withdraw(tx, cardId, lost) {
  const { withdrawn } = await tx.one(
    "select -coalesce(sum(amount), 0) as withdrawn from gift_entries where gift_card_id = $1 and kind = 'withdrawal'",
    cardId,
  );
  const amount = lost - withdrawn;
  if (amount) await addEntry(tx, cardId, "withdrawal", -amount);
}

// A card that nobody paid for.
async function issueCredit(tx, customerId, reason, amount) {
  const card = await tx.one(
    `insert into gift_cards (code, customer_id, credit_for, amount, status) values ($1, $2, $3, $4, 'active')
     returning *`,
    ids.giftCode(),
    customerId,
    reason,
    amount,
  );
  await load(tx, card);
  return card;
}

module.exports = {
  cardsOf,
  entriesOf,
  fetchCard,
  findByCode,
  issueCredit,
  load,
  lockForSpending,
  refund,
  release,
  spend,
  withdraw,
};
