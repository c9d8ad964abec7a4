// Giving a ticket to somebody else. It stays the giver's until they accept.
const { fetchShow } = require("../catalogue/shows");
const { conflict, forbidden, found, invalid } = require("../errors");
const ids = require("../ids");
const { mailCustomer, queueMail } = require("../mail/outbox");
const { lockTicket, ticketStatus } = require("./store");

const OFFER_DAYS = 7;

function checkValid(ticket) {
  if (ticketStatus(ticket) !== "valid") throw conflict("not_valid", "Only a valid ticket can change hands");
}

async function lockOwnTicket(tx, customer, ticketId) {
  const ticket = await lockTicket(tx, ticketId);
  found(ticket?.holder_id === customer.id, "ticket");
  return ticket;
}

// A new offer takes the place of an earlier one.
async function offerTicket(db, customer, ticketId, email) {
  if (email === customer.email) throw invalid("This ticket is already yours");
  const offerToken = ids.token();
  await db.transaction(async (tx) => {
    const ticket = await lockOwnTicket(tx, customer, ticketId);
    checkValid(ticket);
    await tx.rows("delete from ticket_offers where ticket_id = $1", ticket.id);
    await tx.rows(
      `insert into ticket_offers (ticket_id, token_digest, from_id, to_email, expires_at)
       values ($1, $2, $3, $4, now() + make_interval(days => $5))`,
      ticket.id,
      ids.digest(offerToken),
      customer.id,
      email,
      OFFER_DAYS,
    );
    await queueMail(tx, email, "ticketOffered", { show: await fetchShow(tx, ticket.show_id), offerToken });
  });
  return { token: offerToken };
}

function withdrawOffer(db, customer, ticketId) {
  return db.transaction(async (tx) => {
    const ticket = await lockOwnTicket(tx, customer, ticketId);
    await tx.rows("delete from ticket_offers where ticket_id = $1", ticket.id);
  });
}

// The ticket gets a new barcode, so that the giver's copy is worthless.
function acceptOffer(db, customer, offerToken) {
  const digest = ids.digest(offerToken);
  return db.transaction(async (tx) => {
    const offer = await tx.one("select * from ticket_offers where token_digest = $1 and expires_at > now()", digest);
    found(offer, "offer");
    if (offer.to_email !== customer.email) throw forbidden("This offer is for somebody else");

    const ticket = await lockTicket(tx, offer.ticket_id);
    found(await tx.one("delete from ticket_offers where token_digest = $1 returning 1", digest), "offer");
    checkValid(ticket);

    const barcode = ids.barcode();
    await tx.rows("update tickets set holder_id = $2, barcode = $3 where id = $1", ticket.id, customer.id, barcode);
    const show = await fetchShow(tx, ticket.show_id);
    await mailCustomer(tx, offer.from_id, "ticketAccepted", { show, email: customer.email });
    return { ...ticket, barcode };
  });
}

async function dropOldOffers(db) {
  return (await db.rows("delete from ticket_offers where expires_at <= now() returning 1")).length;
}

module.exports = { acceptOffer, dropOldOffers, offerTicket, withdrawOffer };
