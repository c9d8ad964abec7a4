// How staff put a show on sale and change it.
const { conflict, found, invalid } = require("../errors");
const { queueAnnouncement, queueWaitingList } = require("../jobs/kinds");
const { mailCustomer } = require("../mail/outbox");
const { SMALLEST_CHARGE } = require("../money");
const { fetchOrganiser } = require("../organisers/store");
const check = require("../validate");
const { GENRES, fetchShow } = require("./shows");
const { fetchVenue } = require("./venues");

const price = (value) => check.integer(value, "price", SMALLEST_CHARGE, 1_000_000);
const description = (value) => check.optional(value, (text) => check.text(text, "description", 5000));
const minutes = (value) => check.optional(value, (number) => check.integer(number, "minutes", 10, 1440));

// Row A with 3 seats gives A1, A2 and A3.
function parseSeats(rows) {
  const seats = check
    .list(rows, "rows", 60, (row) => {
      const name = check.text(row?.row, "row", 3).toUpperCase();
      if (!/^[A-Z]+$/.test(name)) throw invalid("A row is named by letters");
      const length = check.integer(row.seats, "seats", 1, 200);
      return Array.from({ length }, (_, index) => ({ label: `${name}${index + 1}`, price: price(row.price) }));
    })
    .flat();
  check.distinct(
    seats.map((seat) => seat.label),
    "rows",
  );
  return seats;
}

async function createShow(db, body) {
  const organiser = await fetchOrganiser(db, check.id(body.organiser, "organiser"));
  const venue = await fetchVenue(db, check.id(body.venue, "venue"));
  const seats = parseSeats(body.rows);
  return db.transaction(async (tx) => {
    const show = await tx.one(
      `insert into shows (organiser_id, venue_id, title, description, genre, starts_at, minutes, status)
       values ($1, $2, $3, $4, $5, $6, $7, $8) returning id`,
      organiser.id,
      venue.id,
      check.text(body.title, "title"),
      description(body.description) ?? "",
      check.oneOf(body.genre, "genre", GENRES),
      check.moment(body.starts_at, "starts_at"),
      minutes(body.minutes) ?? 120,
      body.draft ? "draft" : "on_sale",
    );
    await tx.rows(
      "insert into seats (show_id, label, price) select $1, * from unnest($2::text[], $3::int[])",
      show.id,
      seats.map((seat) => seat.label),
      seats.map((seat) => seat.price),
    );
    if (!body.draft) await queueAnnouncement(tx, show.id);
    return fetchShow(tx, show.id);
  });
}

async function tellOfNewDate(tx, show) {
  const holders = await tx.rows(
    `select distinct t.holder_id from tickets t join orders o on o.id = t.order_id
     where o.show_id = $1 and t.voided_at is null`,
    show.id,
  );
  for (const { holder_id: holderId } of holders) await mailCustomer(tx, holderId, "showMoved", { show });
  await tx.rows("delete from notices where kind = 'reminder' and show_id = $1", show.id);
}

function updateShow(db, id, body) {
  return db.transaction(async (tx) => {
    const before = found(await tx.one("select * from shows where id = $1 for no key update", id), "show");
    if (before.status === "cancelled") throw conflict("cancelled", "A cancelled show cannot be changed");
    await tx.rows(
      `update shows set title = coalesce($2, title), description = coalesce($3, description),
         starts_at = coalesce($4, starts_at), minutes = coalesce($5, minutes), status = coalesce($6, status),
         edition = edition + 1
       where id = $1`,
      id,
      check.optional(body.title, (title) => check.text(title, "title")),
      description(body.description),
      check.optional(body.starts_at, (moment) => check.moment(moment, "starts_at")),
      minutes(body.minutes),
      check.optional(body.status, (status) => check.oneOf(status, "status", ["on_sale", "paused"])),
    );
    const show = await fetchShow(tx, id);
    if (show.starts_at.getTime() !== before.starts_at.getTime()) await tellOfNewDate(tx, show);
    if (before.status !== "on_sale" && show.status === "on_sale") {
      await queueAnnouncement(tx, id);
      await queueWaitingList(tx, id);
    }
    return show;
  });
}

// Only a free seat can be repriced, or kept back for the house.
function updateSeat(db, showId, label, body) {
  return db.transaction(async (tx) => {
    const before = found(
      await tx.one("select * from seats where show_id = $1 and label = $2 for no key update", showId, label),
      "seat",
    );
    const seat = await tx.one(
      `update seats set price = coalesce($2, price), blocked = coalesce($3, blocked)
       where id = $1 and order_id is null returning label, price, blocked`,
      before.id,
      check.optional(body.price, price),
      check.optional(body.blocked, Boolean),
    );
    if (!seat) throw conflict("seats_taken", "This seat is held or sold");
    if (before.blocked && !seat.blocked) await queueWaitingList(tx, showId);
    return seat;
  });
}

module.exports = { createShow, updateSeat, updateShow };
