// Organisers, venues, shows and the door.
const express = require("express");
const programme = require("../catalogue/programme");
const { fetchShow, showView } = require("../catalogue/shows");
const { createVenue } = require("../catalogue/venues");
const { route } = require("../http");
const organisers = require("../organisers/store");
const { cancelShow } = require("../refunds/cancellation");
const door = require("../tickets/door");
const check = require("../validate");
const reports = require("./reports");

const router = express.Router();

const showId = (request) => check.id(request.params.id, "show");
const organiserId = (request) => check.id(request.params.id, "organiser");

router.get(
  "/organisers",
  route(async (db) => ({ organisers: await organisers.listOrganisers(db) })),
);

router.post(
  "/organisers",
  route((db, request) => organisers.createOrganiser(db, request.body)),
);

router.patch(
  "/organisers/:id",
  route((db, request) => organisers.updateOrganiser(db, organiserId(request), request.body)),
);

router.get(
  "/organisers/:id/statement",
  route(async (db, request) => reports.statement(db, await organisers.fetchOrganiser(db, organiserId(request)))),
);

router.post(
  "/venues",
  route((db, request) => createVenue(db, request.body)),
);

router.post(
  "/shows",
  route(async (db, request) => showView(await programme.createShow(db, request.body))),
);

router.patch(
  "/shows/:id",
  route(async (db, request) => showView(await programme.updateShow(db, showId(request), request.body))),
);

router.patch(
  "/shows/:id/seats/:label",
  route((db, request) => programme.updateSeat(db, showId(request), request.params.label.toUpperCase(), request.body)),
);

router.post(
  "/shows/:id/cancel",
  route(async (db, request) => {
    await cancelShow(db, showId(request));
    return showView(await fetchShow(db, showId(request)));
  }),
);

router.post(
  "/shows/:id/scan",
  route((db, request) => {
    const gate = check.optional(request.body.gate, (name) => check.text(name, "gate", 40)) ?? "main";
    return door.scan(db, showId(request), check.text(request.body.barcode, "barcode", 40), gate);
  }),
);

router.get(
  "/shows/:id/attendance",
  route(async (db, request) => door.attendance(db, (await fetchShow(db, showId(request))).id)),
);

router.get(
  "/shows/:id/sales",
  route(async (db, request) => ({ days: await reports.salesByDay(db, await fetchShow(db, showId(request))) })),
);

router.get(
  "/shows/:id/guests.csv",
  route(async (db, request, response) => {
    const list = await reports.guestList(db, await fetchShow(db, showId(request)));
    response.type("text/csv").send(list);
  }),
);

module.exports = router;
