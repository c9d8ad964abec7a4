const { mailCustomer } = require("../mail/outbox");

// Sends a customer one kind of mail about a show, unless they have had it. Says whether it did.
function noticeOnce(db, kind, customerId, facts) {
  return db.transaction((tx) => noticeOnceWithin(tx, kind, customerId, facts));
}

async function noticeOnceWithin(tx, kind, customerId, facts) {
  const fresh = await tx.one(
    "insert into notices (kind, show_id, customer_id) values ($1, $2, $3) on conflict do nothing returning 1",
    kind,
    facts.show.id,
    customerId,
  );
  if (fresh) await mailCustomer(tx, customerId, kind, facts);
  return Boolean(fresh);
}

module.exports = { noticeOnce, noticeOnceWithin };
