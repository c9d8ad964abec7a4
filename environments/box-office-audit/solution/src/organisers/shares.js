// Keeps what an organiser holds for an order at their share of it. The caller holds the order's lock.
const log = require("../log");
const { CURRENCY, percentOf, sum } = require("../money");
const { everyPage, stripe } = require("../stripe/client");
const { withKey } = require("../stripe/keys");
const { organiserOfShow } = require("./store");

const standing = (transfer) => transfer.amount - transfer.amount_reversed;

function shareOf(order, refunded) {
  const kept = Math.max(0, order.total - refunded.total - order.disputed_amount);
  return percentOf(kept, order.share_percent);
}

// With a source, a transfer need not wait until the payment's funds are available.
function sourceFor(order, due, refunded) {
  const covered = order.charge_id && due <= order.card_amount - refunded.card - order.disputed_amount;
  return covered ? { source_transaction: order.charge_id } : {};
}

// Gives the amount that was sent, which is nothing while Stripe has the organiser's account on hold.
async function send(db, order, step, params) {
  const organiser = await organiserOfShow(db, order.show_id);
  const transfer = {
    ...params,
    currency: CURRENCY,
    destination: organiser.stripe_account,
    transfer_group: order.transfer_group,
  };
  try {
    const { amount } = await withKey(db, order, step, (options) => stripe.transfers.create(transfer, options));
    log.info("share sent", { order: order.id, amount });
    return amount;
  } catch (error) {
    if (error.code !== "insufficient_capabilities_for_transfer") throw error;
    log.warn("share held", { order: order.id, organiser: organiser.id });
    return 0;
  }
}

async function takeBack(db, order, transfers, excess) {
  let left = excess;
  for (const transfer of transfers) {
    const amount = Math.min(left, standing(transfer));
    if (!amount) continue;
    await withKey(db, order, `reversal:${transfer.id}:${standing(transfer) - amount}`, (options) =>
      stripe.transfers.createReversal(transfer.id, { amount }, options),
    );
    log.info("share reversed", { order: order.id, amount });
    left -= amount;
  }
}

async function record(db, order, due, sent) {
  if (due === order.share_due && sent === order.share_sent) return;
  await db.rows(
    `update orders set share_due = $2, share_sent = $3,
       share_paid_at = coalesce(share_paid_at, case when $3 > 0 then now() end)
     where id = $1`,
    order.id,
    due,
    sent,
  );
}

async function settleShare(db, order, refunded) {
  const due = shareOf(order, refunded);
  const transfers = await everyPage(stripe.transfers.list({ transfer_group: order.transfer_group, limit: 100 }));
  let sent = sum(transfers, standing);
  if (sent < due) {
    const step = `share:${transfers.length}:${due}`;
    sent += await send(db, order, step, {
      amount: due - sent,
      ...sourceFor(order, due, refunded),
    });
  } else if (sent > due) {
    await takeBack(db, order, transfers, sent - due);
    sent = due;
  }
  await record(db, order, due, sent);
}

module.exports = { settleShare };
