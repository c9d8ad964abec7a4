// Organisers put on the shows. Staff connect their Stripe accounts in the Dashboard, and enter them here.
const { conflict, found, invalid } = require("../errors");
const check = require("../validate");

const USUAL_SHARE_PERCENT = 90;

const percent = (value) => check.integer(value, "share_percent", 1, 100);

async function createOrganiser(db, body) {
  const account = check.text(body.stripe_account, "stripe_account");
  if (!/^acct_\w+$/.test(account)) throw invalid("stripe_account must be the id of a connected account");
  const organiser = await db.one(
    `insert into organisers (name, email, stripe_account, share_percent) values ($1, $2, $3, $4)
     on conflict (stripe_account) do nothing returning *`,
    check.text(body.name, "name"),
    check.email(body.email),
    account,
    check.optional(body.share_percent, percent) ?? USUAL_SHARE_PERCENT,
  );
  if (!organiser) throw conflict("account_taken", "Another organiser has this account");
  return organiser;
}

async function updateOrganiser(db, id, body) {
  const organiser = await db.one(
    `update organisers
     set name = coalesce($2, name), email = coalesce($3, email), share_percent = coalesce($4, share_percent)
     where id = $1 returning *`,
    id,
    check.optional(body.name, (name) => check.text(name, "name")),
    check.optional(body.email, check.email),
    check.optional(body.share_percent, percent),
  );
  return found(organiser, "organiser");
}

async function fetchOrganiser(db, id) {
  return found(await db.one("select * from organisers where id = $1", id), "organiser");
}

function listOrganisers(db) {
  return db.rows("select * from organisers order by name");
}

function organiserOfShow(db, showId) {
  return db.one("select o.* from organisers o join shows s on s.organiser_id = o.id where s.id = $1", showId);
}

module.exports = { createOrganiser, fetchOrganiser, listOrganisers, organiserOfShow, updateOrganiser };
