const express = require("express");
const { signedIn } = require("../accounts/sessions");
const { route } = require("../http");
const check = require("../validate");
const { acceptOffer, offerTicket, withdrawOffer } = require("./offers");
const { ticketsHeldBy, ticketView } = require("./store");

const router = express.Router();

router.get(
  "/tickets",
  route(async (db, request) => {
    const customer = await signedIn(db, request);
    return { tickets: (await ticketsHeldBy(db, customer.id)).map(ticketView) };
  }),
);

router.post(
  "/tickets/:id/offer",
  route(async (db, request) => {
    const customer = await signedIn(db, request);
    return offerTicket(db, customer, check.id(request.params.id, "ticket"), check.email(request.body.email));
  }),
);

router.delete(
  "/tickets/:id/offer",
  route(async (db, request) => {
    const customer = await signedIn(db, request);
    await withdrawOffer(db, customer, check.id(request.params.id, "ticket"));
  }),
);

router.post(
  "/offers/:token",
  route(async (db, request) => {
    const customer = await signedIn(db, request);
    return ticketView(await acceptOffer(db, customer, request.params.token));
  }),
);

module.exports = router;
