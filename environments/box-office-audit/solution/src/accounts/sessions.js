// Signing in gives a bearer token, of which only a digest is stored.
const { unauthorised } = require("../errors");
const { bearer } = require("../http");
const ids = require("../ids");

const SESSION_DAYS = 180;

async function startSession(db, customerId) {
  const token = ids.token();
  await db.rows(
    "insert into sessions (token_digest, customer_id, expires_at) values ($1, $2, now() + make_interval(days => $3))",
    ids.digest(token),
    customerId,
    SESSION_DAYS,
  );
  return token;
}

async function signedIn(db, request) {
  const customer = await db.one(
    `select c.* from sessions s join customers c on c.id = s.customer_id
     where s.token_digest = $1 and s.expires_at > now()`,
    ids.digest(bearer(request) ?? ""),
  );
  if (!customer) throw unauthorised("Please sign in");
  return customer;
}

async function endSession(db, request) {
  await db.rows("delete from sessions where token_digest = $1", ids.digest(bearer(request) ?? ""));
}

async function endAllSessions(db, customerId) {
  await db.rows("delete from sessions where customer_id = $1", customerId);
}

async function dropOldSessions(db) {
  return (await db.rows("delete from sessions where expires_at <= now() returning 1")).length;
}

module.exports = { dropOldSessions, endAllSessions, endSession, signedIn, startSession };
