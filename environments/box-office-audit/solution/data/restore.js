// Loads the copy of production into an empty database, and its payments into an empty Stripe account.
// Stripe gives the objects new ids, which take the place of the exported ones.
const { readFileSync, readdirSync } = require("node:fs");
const path = require("node:path");
const pg = require("pg");
const Stripe = require("stripe");

// The last migration that production has had.
const LAST_MIGRATION = 8;
const MIGRATIONS = path.join(__dirname, "..", "migrations");

const stripe = new Stripe(process.env.STRIPE_SECRET_KEY, { telemetry: false });
const client = new pg.Client({ connectionString: process.env.DATABASE_URL });
const newIds = new Map();

const read = (name) => readFileSync(path.join(__dirname, name), "utf8");
const withNewIds = (text) => text.replace(/\b(?:ch|cs|pi|re|tr)_\w+/g, (id) => newIds.get(id) ?? id);

async function createSchema() {
  await client.query("create table schema_migrations (name text primary key)");
  for (const name of readdirSync(MIGRATIONS).sort()) {
    if (!(parseInt(name, 10) <= LAST_MIGRATION)) continue;
    await client.query(readFileSync(path.join(MIGRATIONS, name), "utf8"));
    await client.query("insert into schema_migrations values ($1)", [name]);
  }
}

async function pay({ session, token, email, payment_intent: intentId, charge }) {
  const card = { type: "card", card: { token }, billing_details: { email } };
  const method = token.startsWith("pm_") ? token : (await stripe.paymentMethods.create(card)).id;
  await stripe.rawRequest("POST", `/v1/payment_pages/${session}/confirm`, { payment_method: method });
  const { payment_intent: intent } = await stripe.checkout.sessions.retrieve(session, { expand: ["payment_intent"] });
  newIds.set(intentId, intent.id).set(charge, intent.latest_charge);
}

async function loadStripe() {
  for (const line of read("stripe.jsonl").trim().split("\n")) {
    const record = JSON.parse(withNewIds(line));
    if (record.pay) {
      await pay(record.pay);
    } else {
      const object = await stripe.rawRequest("POST", record.post, record.params ?? {});
      if (record.id) newIds.set(record.id, object.id);
    }
  }
}

// Production has had the events of all this.
async function loadEvents() {
  const events = await stripe.events.list({ limit: 100 }).autoPagingToArray({ limit: 10_000 });
  await client.query("insert into stripe_events (id, type) select * from unnest($1::text[], $2::text[])", [
    events.map((event) => event.id),
    events.map((event) => event.type),
  ]);
}

async function restore() {
  await client.connect();
  if ((await client.query("select 1 from pg_tables where schemaname = 'public'")).rowCount) return;
  await createSchema();
  await loadStripe();
  await client.query(withNewIds(read("production.sql")));
  await loadEvents();
}

restore().finally(() => client.end());
