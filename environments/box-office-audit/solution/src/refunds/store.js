// A refund is requested until its money has left, and then sent. It has failed if the bank returned the money.
const ledger = require("../gifts/ledger");
const log = require("../log");
const { mailCustomer } = require("../mail/outbox");

function refundsOn(db, orderId) {
  return db.rows("select * from refunds where order_id = $1 order by id", orderId);
}

// What has gone back to the customer so far.
async function refundedOf(db, orderId) {
  const { card, gift } = await db.one(
    `select coalesce(sum(card_amount), 0) as card, coalesce(sum(gift_amount), 0) as gift
     from refunds where order_id = $1 and status <> 'requested'`,
    orderId,
  );
  return { card, gift, total: card + gift };
}

function insertRequest(tx, order, origin, amount) {
  return tx.one(
    "insert into refunds (order_id, origin, requested_amount) values ($1, $2, $3) returning *",
    order.id,
    origin,
    amount,
  );
}

// Records the part that went through Stripe, if any did, and puts the rest on the gift card.
function completeRefund(db, order, refund, atStripe) {
  return db.transaction(async (tx) => {
    const toCard = atStripe?.amount ?? 0;
    const before = await refundedOf(tx, order.id);
    // Support can refund again what has failed and become credit, so more than the card's part may have gone back.
    const left = Math.max(0, order.total - before.total - toCard);
    const toGift = Math.min(refund.requested_amount - toCard, order.gift_amount - before.gift, left);
    const completed = await tx.one(
      `update refunds set status = 'sent', card_amount = $2, gift_amount = $3, stripe_refund_id = $4
       where id = $1 returning *`,
      refund.id,
      toCard,
      toGift,
      atStripe?.id,
    );
    if (toGift) await ledger.refund(tx, order, completed);
    if (toCard || toGift) await mailCustomer(tx, order.customer_id, "refunded", { order, toCard, toGift });
    log.info("refund sent", { order: order.id, toCard, toGift });
    return completed;
  });
}

module.exports = { completeRefund, insertRequest, refundedOf, refundsOn };
