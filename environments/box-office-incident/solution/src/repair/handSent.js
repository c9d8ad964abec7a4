// Settlement sees only an order's transfer group. So a share outside it is reversed, and sent again inside.
const log = require("../log");
const { everyPage, stripe } = require("../stripe/client");

async function takeBackHandSentShares(orderIds) {
  for (const transfer of await everyPage(stripe.transfers.list({ limit: 100 }))) {
    const orderId = /BO-\w+/.exec(transfer.description ?? "")?.[0];
    if (transfer.transfer_group || transfer.reversed || !orderIds.has(orderId)) continue;
    await stripe.transfers.createReversal(transfer.id);
    log.info("share sent by hand reversed", { order: orderId });
  }
}

module.exports = { takeBackHandSentShares };
