// Orders as the API shows them.
const { seatsOf } = require("../catalogue/seats");
const { refundedOf, refundsOn } = require("../refunds/store");
const { ticketsOfOrder, ticketStatus } = require("../tickets/store");

async function orderView(db, order) {
  const seats = await seatsOf(db, order);
  const tickets = await ticketsOfOrder(db, order.id);
  const refunded = await refundedOf(db, order.id);
  return {
    id: order.id,
    reference: order.reference,
    show: order.show_id,
    status: order.status,
    url: order.status === "pending" ? order.checkout_url : null,
    seats: seats.map((seat) => seat.label),
    total: order.total,
    gift_amount: order.gift_amount,
    card_amount: order.card_amount,
    refunded: refunded.total,
    tickets: tickets.map((ticket) => ({
      number: ticket.number,
      seat: ticket.label,
      price: ticket.price,
      status: ticketStatus(ticket),
      given_away: ticket.holder_id !== order.customer_id,
    })),
  };
}

async function staffOrderView(db, order) {
  const customer = await db.one("select email from customers where id = $1", order.customer_id);
  const refunds = await refundsOn(db, order.id);
  return {
    ...(await orderView(db, order)),
    email: customer.email,
    created_at: order.created_at,
    paid_at: order.paid_at,
    payment_intent: order.payment_intent_id,
    charge: order.charge_id,
    transfer_group: order.transfer_group,
    dispute: order.dispute_status,
    share: { percent: order.share_percent, due: order.share_due, sent: order.share_sent, paid_at: order.share_paid_at },
    refunds: refunds.map((refund) => ({
      origin: refund.origin,
      status: refund.status,
      card_amount: refund.card_amount,
      gift_amount: refund.gift_amount,
      created_at: refund.created_at,
    })),
  };
}

async function viewAll(db, orders, view) {
  const views = [];
  for (const order of orders) views.push(await view(db, order));
  return views;
}

module.exports = { orderView, staffOrderView, viewAll };
