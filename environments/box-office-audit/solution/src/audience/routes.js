const express = require("express");
const { signedIn } = require("../accounts/sessions");
const { fetchPublicShow } = require("../catalogue/shows");
const { fetchVenue } = require("../catalogue/venues");
const { route } = require("../http");
const { fetchOrganiser } = require("../organisers/store");
const check = require("../validate");
const calendar = require("./calendar");
const follows = require("./follows");
const reviews = require("./reviews");
const waitingList = require("./waitingList");

const router = express.Router();

const showIn = (db, request) => fetchPublicShow(db, check.id(request.params.id, "show"));
const organiserIn = (db, request) => fetchOrganiser(db, check.id(request.params.id, "organiser"));

router.put(
  "/shows/:id/waiting-list",
  route(async (db, request) => {
    const customer = await signedIn(db, request);
    const quantity = check.integer(request.body.quantity, "quantity", 1, 12);
    return waitingList.join(db, await showIn(db, request), customer, quantity);
  }),
);

router.delete(
  "/shows/:id/waiting-list",
  route(async (db, request) => {
    const customer = await signedIn(db, request);
    await waitingList.leave(db, await showIn(db, request), customer);
  }),
);

router.put(
  "/shows/:id/review",
  route(async (db, request) => {
    const customer = await signedIn(db, request);
    return reviews.writeReview(db, await showIn(db, request), customer, request.body);
  }),
);

router.get(
  "/shows/:id/reviews",
  route(async (db, request) => {
    const show = await showIn(db, request);
    return { reviews: await reviews.listReviews(db, show.id, check.page(request.query)) };
  }),
);

router.put(
  "/organisers/:id/follow",
  route(async (db, request) => {
    const customer = await signedIn(db, request);
    await follows.follow(db, await organiserIn(db, request), customer);
  }),
);

router.delete(
  "/organisers/:id/follow",
  route(async (db, request) => {
    const customer = await signedIn(db, request);
    await follows.unfollow(db, await organiserIn(db, request), customer);
  }),
);

router.get(
  "/me/follows",
  route(async (db, request) => ({ organisers: await follows.followedBy(db, await signedIn(db, request)) })),
);

router.post(
  "/me/calendar",
  route(async (db, request) => calendar.newFeedAddress(db, await signedIn(db, request))),
);

router.get(
  "/calendars/:token.ics",
  route(async (db, request, response) => {
    const feed = await calendar.personalFeed(db, request.params.token);
    response.type("text/calendar").send(feed);
  }),
);

router.get(
  "/venues/:id/calendar.ics",
  route(async (db, request, response) => {
    const feed = await calendar.venueFeed(db, await fetchVenue(db, check.id(request.params.id, "venue")));
    response.type("text/calendar").send(feed);
  }),
);

module.exports = router;
