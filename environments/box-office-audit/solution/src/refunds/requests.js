// Handing tickets back. They are void at once, and the order's settlement sends the money.
const { conflict, notFound } = require("../errors");
const { queueSettlement } = require("../jobs/kinds");
const { sum } = require("../money");
const { fetchOrder } = require("../orders/store");
const { lockTickets, voidTickets } = require("../tickets/store");
const check = require("../validate");
const { insertRequest } = require("./store");

const NOTICE_HOURS = 48;

function ticketNumbers(body) {
  const numbers = check.list(body.tickets, "tickets", 100, (number) => check.integer(number, "A ticket", 1, 100));
  return check.distinct(numbers, "tickets");
}

// Staff are not bound by these.
async function checkCustomerMayReturn(tx, order, tickets) {
  const { late } = await tx.one(
    "select starts_at < now() + make_interval(hours => $2) as late from shows where id = $1",
    order.show_id,
    NOTICE_HOURS,
  );
  if (late) throw conflict("too_late", `Tickets can be returned until ${NOTICE_HOURS} hours before the show`);
  if (tickets.some((ticket) => ticket.holder_id !== order.customer_id)) {
    throw conflict("given_away", "A ticket that you gave away cannot be returned");
  }
  if (tickets.some((ticket) => ticket.scanned_at)) throw conflict("used", "A used ticket cannot be returned");
}

// `origin` is customer or staff.
function requestRefund(db, orderId, numbers, origin) {
  return db.transaction(async (tx) => {
    const order = await fetchOrder(tx, orderId);
    if (order.status !== "paid") throw conflict("not_paid", "This order is not paid");

    const named = await lockTickets(tx, order.id, numbers);
    if (named.length < numbers.length) throw notFound("ticket");
    const tickets = named.filter((ticket) => !ticket.voided_at);
    if (order.called_off || !tickets.length) return;

    if (order.dispute_status) throw conflict("disputed", "The payment for this order is disputed");
    if (origin === "customer") await checkCustomerMayReturn(tx, order, tickets);

    await voidTickets(tx, order, numbers);
    const amount = sum(tickets, (ticket) => ticket.price);
    await insertRequest(tx, order, origin, amount);
    await queueSettlement(tx, order.id);
  });
}

module.exports = { requestRefund, ticketNumbers };
