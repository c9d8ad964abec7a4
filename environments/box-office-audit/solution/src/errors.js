// A request that we turn down. Any other error is answered 500, and the front end tries again.
class Refusal extends Error {
  constructor(status, code, message) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

const invalid = (message) => new Refusal(400, "invalid", message);
const unauthorised = (message) => new Refusal(401, "unauthorised", message);
const forbidden = (message) => new Refusal(403, "forbidden", message);
const notFound = (what) => new Refusal(404, "not_found", `No such ${what}`);
const conflict = (code, message) => new Refusal(409, code, message);

function found(row, what) {
  if (!row) throw notFound(what);
  return row;
}

module.exports = { Refusal, conflict, forbidden, found, invalid, notFound, unauthorised };
