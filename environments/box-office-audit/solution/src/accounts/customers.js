const { conflict, invalid, notFound, unauthorised } = require("../errors");
const ids = require("../ids");
const { queueMail } = require("../mail/outbox");
const check = require("../validate");
const { hashPassword, passwordMatches } = require("./passwords");
const { endAllSessions, startSession } = require("./sessions");

const optionalName = (value) => check.optional(value, (name) => check.text(name, "name", 100));

function findByEmail(db, email) {
  return db.one("select * from customers where email = $1", email);
}

// Signing up again with the same password signs in, so that the request can be repeated.
async function signUp(db, body) {
  const email = check.email(body.email);
  const created = await db.one(
    "insert into customers (email, name, password_hash) values ($1, $2, $3) on conflict do nothing returning *",
    email,
    optionalName(body.name),
    await hashPassword(body.password),
  );
  const customer = created ?? (await findByEmail(db, email));
  if (!created && !(await passwordMatches(body.password, customer.password_hash))) {
    throw conflict("email_taken", "This address already has an account");
  }
  return { id: customer.id, token: await startSession(db, customer.id) };
}

async function signIn(db, body) {
  const customer = await findByEmail(db, check.email(body.email));
  if (!(await passwordMatches(body.password, customer?.password_hash))) {
    throw unauthorised("The address or the password is wrong");
  }
  return { id: customer.id, token: await startSession(db, customer.id) };
}

function updateProfile(db, customer, body) {
  if (body.wants_reminders !== undefined && typeof body.wants_reminders !== "boolean") {
    throw invalid("wants_reminders must be true or false");
  }
  return db.one(
    `update customers set name = coalesce($2, name), wants_reminders = coalesce($3, wants_reminders)
     where id = $1 returning *`,
    customer.id,
    optionalName(body.name),
    body.wants_reminders,
  );
}

// The caller cannot tell whether the address has an account.
async function askForReset(db, body) {
  const customer = await findByEmail(db, check.email(body.email));
  if (!customer) return;
  const resetToken = ids.token();
  await db.transaction(async (tx) => {
    await tx.rows(
      "insert into password_resets (token_digest, customer_id, expires_at) values ($1, $2, now() + interval '1 hour')",
      ids.digest(resetToken),
      customer.id,
    );
    await queueMail(tx, customer.email, "passwordReset", { resetToken });
  });
}

async function resetPassword(db, resetToken, body) {
  const hash = await hashPassword(body.password);
  return db.transaction(async (tx) => {
    const reset = await tx.one(
      "delete from password_resets where token_digest = $1 and expires_at > now() returning customer_id",
      ids.digest(resetToken),
    );
    if (!reset) throw notFound("link");
    await tx.rows("update customers set password_hash = $2 where id = $1", reset.customer_id, hash);
    await endAllSessions(tx, reset.customer_id);
    return { id: reset.customer_id, token: await startSession(tx, reset.customer_id) };
  });
}

function profileView(customer) {
  return { id: customer.id, email: customer.email, name: customer.name, wants_reminders: customer.wants_reminders };
}

module.exports = { askForReset, findByEmail, profileView, resetPassword, signIn, signUp, updateProfile };
