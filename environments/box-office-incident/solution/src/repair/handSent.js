// Settlement counts all that is in an order's transfer group, and nothing else. So a share that finance put in the wrong
// place is reversed, and settlement sends it again.
const log = require("../log");
const { everyPage, stripe } = require("../stripe/client");

function ordersNamedBy(db, transfer) {
  return db.rows(
    `select o.transfer_group, g.stripe_account
     from orders o join shows s on s.id = o.show_id join organisers g on g.id = s.organiser_id
     where o.id = any($1)`,
    transfer.description.match(/BO-\w+/g) ?? [],
  );
}

const isInPlace = (transfer, order) =>
  transfer.transfer_group === order.transfer_group && transfer.destination === order.stripe_account;

async function takeBackMisplacedShares(db) {
  for (const transfer of await everyPage(stripe.transfers.list({ limit: 100 }))) {
    if (transfer.reversed || !transfer.description) continue;
    const orders = await ordersNamedBy(db, transfer);
    if (orders.every((order) => isInPlace(transfer, order))) continue;
    await stripe.transfers.createReversal(transfer.id);
    log.info("share sent by hand reversed", { transfer: transfer.id });
  }
}

module.exports = { takeBackMisplacedShares };
