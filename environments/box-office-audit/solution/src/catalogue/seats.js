// A seat belongs to at most one order, from the moment that it is held.
const { conflict, notFound } = require("../errors");
const { queueWaitingList } = require("../jobs/kinds");

const isFree = (seat) => !seat.order_id && !seat.blocked;

async function namedSeats(tx, showId, labels) {
  const seats = await tx.rows(
    "select * from seats where show_id = $1 and label = any($2) order by id for no key update",
    showId,
    labels,
  );
  if (seats.length < labels.length) throw notFound("seat");
  if (!seats.every(isFree)) throw conflict("seats_taken", "One of these seats is taken");
  return seats;
}

async function firstFreeSeats(tx, showId, quantity) {
  const seats = await tx.rows(
    `select * from seats where show_id = $1 and order_id is null and not blocked
     order by id limit $2 for no key update skip locked`,
    showId,
    quantity,
  );
  if (seats.length < quantity) throw conflict("seats_taken", "Not that many seats are left");
  return seats;
}

// The seats are locked until the transaction ends.
function chooseSeats(tx, showId, { labels, quantity }) {
  return labels ? namedSeats(tx, showId, labels) : firstFreeSeats(tx, showId, quantity);
}

async function holdSeats(tx, order) {
  await tx.rows("update seats set order_id = $1 where id = any($2)", order.id, order.seat_ids);
}

async function releaseSeats(tx, order, seatIds) {
  await tx.rows("update seats set order_id = null where id = any($2) and order_id = $1", order.id, seatIds);
  const waiting = await tx.one("select 1 from waiting_list where show_id = $1 and told_at is null", order.show_id);
  if (waiting) await queueWaitingList(tx, order.show_id);
}

function seatsOf(db, order) {
  return db.rows("select * from seats where id = any($1) order by id", order.seat_ids);
}

async function seatMap(db, showId) {
  const seats = await db.rows("select * from seats where show_id = $1 order by id", showId);
  return seats.map((seat) => ({ label: seat.label, price: seat.price, free: isFree(seat) }));
}

function availability(db, showId) {
  return db.one(
    `select count(*) as seats_free, min(price) as price_from
     from seats where show_id = $1 and order_id is null and not blocked`,
    showId,
  );
}

module.exports = { availability, chooseSeats, holdSeats, releaseSeats, seatMap, seatsOf };
