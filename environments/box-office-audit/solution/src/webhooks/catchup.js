// Takes in the events that never reached the webhook.
const { everyPage, stripe } = require("../stripe/client");
const { EVENT_TYPES, acceptEvent } = require("./events");

// An event can show in the list some time after its `created`.
const OVERLAP_SECONDS = 60 * 60;

async function catchUp(db) {
  const startedAt = Math.floor(Date.now() / 1000);
  const cursor = await db.one("select position from cursors where name = 'stripe_events'");
  const since = cursor ? { created: { gte: cursor.position - OVERLAP_SECONDS } } : {};
  const events = await everyPage(stripe.events.list({ types: EVENT_TYPES, limit: 100, ...since }));

  const known = await db.rows(
    "select id from stripe_events where id = any($1)",
    events.map((event) => event.id),
  );
  const knownIds = new Set(known.map((row) => row.id));
  const missed = events.filter((event) => !knownIds.has(event.id)).reverse();
  for (const event of missed) await acceptEvent(db, event);

  await db.rows(
    `insert into cursors (name, position) values ('stripe_events', $1)
     on conflict (name) do update set position = excluded.position`,
    startedAt,
  );
  return missed.length;
}

module.exports = { catchUp };
