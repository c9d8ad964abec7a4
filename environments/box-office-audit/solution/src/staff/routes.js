// Everything under /staff takes the staff token.
const express = require("express");
const config = require("../config");
const { unauthorised } = require("../errors");
const { bearer } = require("../http");
const { sameSecret } = require("../ids");

const router = express.Router();

router.use((request, response, next) => {
  if (!sameSecret(bearer(request) ?? "", config.staffToken)) throw unauthorised("This is for staff");
  next();
});

router.use(require("./programmeRoutes"));
router.use(require("./supportRoutes"));

module.exports = router;
