const express = require("express");
const { route } = require("../http");
const customers = require("./customers");
const { endSession, signedIn } = require("./sessions");

const router = express.Router();

router.post(
  "/signup",
  route((db, request) => customers.signUp(db, request.body)),
);

router.post(
  "/login",
  route((db, request) => customers.signIn(db, request.body)),
);

router.post("/logout", route(endSession));

router.post(
  "/password",
  route((db, request) => customers.askForReset(db, request.body)),
);

router.post(
  "/password/:token",
  route((db, request) => customers.resetPassword(db, request.params.token, request.body)),
);

router.get(
  "/me",
  route(async (db, request) => customers.profileView(await signedIn(db, request))),
);

router.patch(
  "/me",
  route(async (db, request) => {
    const customer = await signedIn(db, request);
    return customers.profileView(await customers.updateProfile(db, customer, request.body));
  }),
);

module.exports = router;
