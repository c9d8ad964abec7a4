// A ticket stays with the order that paid for it, whoever holds it.
const { releaseSeats } = require("../catalogue/seats");
const ids = require("../ids");

const WITH_ORDER = `
  select t.*, seats.label, o.show_id, o.dispute_status, o.called_off
  from tickets t join seats on seats.id = t.seat_id join orders o on o.id = t.order_id`;

function ticketStatus(ticket) {
  if (ticket.voided_at || ticket.called_off) return "void";
  if (ticket.scanned_at) return "used";
  return ticket.dispute_status ? "suspended" : "valid";
}

async function issueTickets(tx, order, seats) {
  await tx.rows(
    `insert into tickets (order_id, holder_id, seat_id, price, barcode, number)
     select $1, $2, * from unnest($3::int[], $4::int[], $5::text[]) with ordinality`,
    order.id,
    order.customer_id,
    seats.map((seat) => seat.id),
    seats.map((seat) => seat.price),
    seats.map(() => ids.barcode()),
  );
}

function ticketsOfOrder(db, orderId) {
  return db.rows(`${WITH_ORDER} where t.order_id = $1 order by t.number`, orderId);
}

function ticketsHeldBy(db, customerId) {
  return db.rows(`${WITH_ORDER} where t.holder_id = $1 order by t.id`, customerId);
}

function lockTickets(tx, orderId, numbers) {
  return tx.rows(
    "select * from tickets where order_id = $1 and number = any($2) order by id for update",
    orderId,
    numbers,
  );
}

function lockTicket(tx, id) {
  return tx.one(`${WITH_ORDER} where t.id = $1 for update of t`, id);
}

function lockByBarcode(tx, barcode) {
  return tx.one(`${WITH_ORDER} where t.barcode = $1 for update of t`, barcode);
}

// Voids these of the order's tickets, or all, and frees their seats. Gives those that were not void before.
async function voidTickets(tx, order, numbers = null) {
  const voided = await tx.rows(
    `update tickets set voided_at = now()
     where order_id = $1 and voided_at is null and ($2::int[] is null or number = any($2)) returning *`,
    order.id,
    numbers,
  );
  const seatIds = voided.map((ticket) => ticket.seat_id);
  if (seatIds.length) await releaseSeats(tx, order, seatIds);
  return voided;
}

function ticketView(ticket) {
  const status = ticketStatus(ticket);
  return {
    id: ticket.id,
    show: ticket.show_id,
    seat: ticket.label,
    status,
    barcode: status === "void" ? null : ticket.barcode,
  };
}

module.exports = {
  issueTickets,
  lockByBarcode,
  lockTicket,
  lockTickets,
  ticketStatus,
  ticketView,
  ticketsHeldBy,
  ticketsOfOrder,
  voidTickets,
};
