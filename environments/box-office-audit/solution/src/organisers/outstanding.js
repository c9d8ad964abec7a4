// Shares that Stripe would not let us send.
const { queueSettlement } = require("../jobs/kinds");

// For one organiser, or for all.
async function queueOutstandingShares(db, organiserId = null) {
  const orders = await db.rows(
    `select orders.id from orders join shows on shows.id = orders.show_id
     where orders.share_sent < orders.share_due
       and ($1::int is null or shows.organiser_id = $1)
     order by orders.paid_at`,
    organiserId,
  );
  for (const order of orders) await queueSettlement(db, order.id);
  return orders.length;
}

module.exports = { queueOutstandingShares };
