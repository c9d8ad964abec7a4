// People who want seats for a show that has too few. Being told holds no seat.
const { availability } = require("../catalogue/seats");
const { fetchShow } = require("../catalogue/shows");
const { conflict } = require("../errors");
const { mailCustomer } = require("../mail/outbox");

// Joining again keeps the place in the line.
async function join(db, show, customer, quantity) {
  if (show.status === "cancelled") throw conflict("not_on_sale", "This show is cancelled");
  const { seats_free: free } = await availability(db, show.id);
  if (free >= quantity) throw conflict("seats_free", "There are enough seats to order now");
  const entry = await db.one(
    `insert into waiting_list (show_id, customer_id, quantity) values ($1, $2, $3)
     on conflict (show_id, customer_id) do update set quantity = excluded.quantity, told_at = null returning id`,
    show.id,
    customer.id,
    quantity,
  );
  return db.one(
    "select count(*) as place from waiting_list where show_id = $1 and told_at is null and id <= $2",
    show.id,
    entry.id,
  );
}

async function leave(db, show, customer) {
  await db.rows("delete from waiting_list where show_id = $1 and customer_id = $2", show.id, customer.id);
}

// Tells as many as the free seats would serve, in order. A party that is too large keeps its place.
function offerFreeSeats(db, showId) {
  return db.transaction(async (tx) => {
    const show = await fetchShow(tx, showId);
    if (show.status !== "on_sale") return;
    let { seats_free: free } = await availability(tx, showId);
    const entries = await tx.rows(
      "select * from waiting_list where show_id = $1 and told_at is null order by id for update",
      showId,
    );
    for (const entry of entries) {
      if (entry.quantity > free) continue;
      free -= entry.quantity;
      await tx.rows("update waiting_list set told_at = now() where id = $1", entry.id);
      await mailCustomer(tx, entry.customer_id, "seatsFree", { show });
    }
  });
}

async function dropPastEntries(db) {
  const dropped = await db.rows(
    `delete from waiting_list w using shows s
     where s.id = w.show_id and (s.starts_at < now() or s.status = 'cancelled') returning 1`,
  );
  return dropped.length;
}

module.exports = { dropPastEntries, join, leave, offerFreeSeats };
