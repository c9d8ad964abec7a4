// What bin/cron.js can run. The times are in faultlab.toml.
const { dropOldSessions } = require("../accounts/sessions");
const { sendReminders } = require("../audience/reminders");
const { dropPastEntries } = require("../audience/waitingList");
const { dropOldOffers } = require("../tickets/offers");
const { queueClosing } = require("./kinds");

async function holds(db) {
  const overdue = await db.rows("select id from orders where status = 'pending' and held_until <= now()");
  for (const order of overdue) await queueClosing(db, order.id);
  // Here, since the daily job would miss whoever buys on the day of the show.
  return { overdue: overdue.length, reminders: await sendReminders(db) };
}

async function housekeeping(db) {
  return {
    sessions: await dropOldSessions(db),
    offers: await dropOldOffers(db),
    waiting: await dropPastEntries(db),
  };
}

module.exports = { holds, housekeeping };
