// Glue between Express and the rest.
const { connected } = require("./db");
const { Refusal } = require("./errors");
const log = require("./log");

// `handler` gets a connection and the request. What it returns is sent as JSON, unless it has answered itself.
function route(handler) {
  return async (request, response) => {
    request.body ??= {};
    const reply = await connected((db) => handler(db, request, response));
    if (!response.headersSent) response.json(reply ?? {});
  };
}

function bearer(request) {
  return /^Bearer (\S+)$/.exec(request.get("authorization") ?? "")?.[1];
}

function unknownPath(request, response) {
  response.status(404).json({ error: "not_found", message: "No such path" });
}

// Express knows an error handler by its four parameters.
function answerError(error, request, response, next) {
  if (response.headersSent) return next(error);
  if (error instanceof Refusal) {
    return response.status(error.status).json({ error: error.code, message: error.message });
  }
  if (error.expose) {
    return response.status(error.status).json({ error: "invalid", message: error.message });
  }
  log.error("request failed", error, { method: request.method, path: request.path });
  return response.status(500).json({ error: "internal", message: "Please try again" });
}

module.exports = { answerError, bearer, route, unknownPath };
