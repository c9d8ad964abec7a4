// An order is pending while its payment page is open, and clearing while a bank debit is on its way.
// It ends as paid, expired or failed.
const { found } = require("../errors");

function fetchOrder(db, id) {
  return db.one("select * from orders where id = $1", id);
}

function findByReference(db, customerId, reference) {
  return db.one("select * from orders where customer_id = $1 and reference = $2", customerId, reference);
}

function ordersOf(db, customerId) {
  return db.rows("select * from orders where customer_id = $1 order by created_at, id", customerId);
}

// Whatever talks to Stripe about an order does so in here, with the order as it is once the lock is held.
function withOrder(db, id, work) {
  return db.locked(`order:${id}`, async () => work(found(await fetchOrder(db, id), "order")));
}

function isUnpaid(order) {
  return order.status === "pending" || order.status === "clearing";
}

module.exports = { fetchOrder, findByReference, isUnpaid, ordersOf, withOrder };
