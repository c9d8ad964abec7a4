// The wording of each mail.
const config = require("../config");
const { dollars } = require("../money");

function when(show) {
  return new Intl.DateTimeFormat("en-US", {
    dateStyle: "full",
    timeStyle: "short",
    timeZone: show.time_zone,
  }).format(show.starts_at);
}

const showLink = (show) => `${config.publicUrl}/shows/${show.id}`;

module.exports = {
  tickets: ({ order, show, seats }) => ({
    subject: `Your tickets for ${show.title}`,
    lines: [
      `Order ${order.id} is paid: ${dollars(order.total)}.`,
      `${show.venue_name}, ${when(show)}`,
      `Seats: ${seats.map((seat) => seat.label).join(", ")}`,
      "Show the tickets in your account at the door.",
    ],
  }),

  debitFailed: ({ order }) => ({
    subject: `Payment failed for order ${order.id}`,
    lines: ["Your bank did not pay the debit, so the seats are on sale again."],
  }),

  refunded: ({ order, toCard, toGift }) => ({
    subject: `Refund for order ${order.id}`,
    lines: [
      ...(toCard ? [`${dollars(toCard)} is on its way to the card or account that you paid with.`] : []),
      ...(toGift ? [`${dollars(toGift)} is back on your gift card.`] : []),
    ],
  }),

  refundFailed: ({ order, card }) => ({
    subject: `Credit for order ${order.id}`,
    lines: [
      `Your bank sent back our refund of ${dollars(card.amount)}.`,
      `Here is a gift card for that amount: ${card.code}`,
    ],
  }),

  showCancelled: ({ show }) => ({
    subject: `Cancelled: ${show.title}`,
    lines: [`We are sorry. The show on ${when(show)} will not take place.`, "You need not ask for your refund."],
  }),

  showMoved: ({ show }) => ({
    subject: `New date: ${show.title}`,
    lines: [`The show now starts on ${when(show)}.`, "Your tickets stay valid."],
  }),

  giftCard: ({ card }) => ({
    subject: `A gift card for ${dollars(card.amount)}`,
    lines: [...(card.message ? [card.message, ""] : []), `Enter this code when you order: ${card.code}`],
  }),

  ticketOffered: ({ show, offerToken }) => ({
    subject: `A ticket for you: ${show.title}`,
    lines: [
      `Somebody wants to give you their ticket for ${when(show)}.`,
      `Sign in with this address and accept it: ${config.publicUrl}/offers/${offerToken}`,
    ],
  }),

  ticketAccepted: ({ show, email }) => ({
    subject: `Ticket accepted: ${show.title}`,
    lines: [`${email} has your ticket now. Your copy no longer opens the door.`],
  }),

  seatsFree: ({ show }) => ({
    subject: `Seats available: ${show.title}`,
    lines: ["Seats have come free. They go to whoever orders first.", showLink(show)],
  }),

  newShow: ({ show }) => ({
    subject: `Now on sale: ${show.title}`,
    lines: [`${show.organiser_name} presents ${show.title} at ${show.venue_name}, ${when(show)}.`, showLink(show)],
  }),

  reminder: ({ show, count }) => ({
    subject: `Coming up: ${show.title}`,
    lines: [
      `You have ${count} ${count === 1 ? "ticket" : "tickets"} for ${when(show)}.`,
      `${show.venue_name}, ${show.address}, ${show.city}`,
    ],
  }),

  passwordReset: ({ resetToken }) => ({
    subject: "Choose a new password",
    lines: [`This link works for an hour: ${config.publicUrl}/password/${resetToken}`],
  }),
};
