const express = require("express");
const { ratingOf } = require("../audience/reviews");
const { route } = require("../http");
const check = require("../validate");
const { searchShows } = require("./search");
const { availability, seatMap } = require("./seats");
const { fetchPublicShow, showView } = require("./shows");
const { fetchVenue, listVenues } = require("./venues");

const router = express.Router();

router.get(
  "/shows",
  route((db, request) => searchShows(db, request.query)),
);

router.get(
  "/shows/:id",
  route(async (db, request) => {
    const show = await fetchPublicShow(db, check.id(request.params.id, "show"));
    return { ...showView(show), ...(await availability(db, show.id)), rating: await ratingOf(db, show.id) };
  }),
);

router.get(
  "/shows/:id/seats",
  route(async (db, request) => {
    const show = await fetchPublicShow(db, check.id(request.params.id, "show"));
    return { seats: await seatMap(db, show.id) };
  }),
);

router.get(
  "/venues",
  route(async (db, request) => {
    const city = check.optional(request.query.city, (name) => check.text(name, "city"));
    return { venues: await listVenues(db, city) };
  }),
);

router.get(
  "/venues/:id",
  route((db, request) => fetchVenue(db, check.id(request.params.id, "venue"))),
);

module.exports = router;
