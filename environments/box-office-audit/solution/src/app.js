const express = require("express");
const { answerError, route, unknownPath } = require("./http");

function createApp() {
  const app = express();
  app.disable("x-powered-by");
  app.disable("etag");

  // Ahead of the JSON parser, since a signature is of the bytes as they came.
  app.use("/stripe", require("./webhooks/routes"));
  app.use(express.json({ limit: "100kb" }));

  app.get(
    "/health",
    route((db) => db.one("select true as ok")),
  );
  app.use(require("./accounts/routes"));
  app.use(require("./catalogue/routes"));
  app.use(require("./orders/routes"));
  app.use(require("./gifts/routes"));
  app.use(require("./tickets/routes"));
  app.use(require("./audience/routes"));
  app.use("/staff", require("./staff/routes"));

  app.use(unknownPath);
  app.use(answerError);
  return app;
}

module.exports = { createApp };
