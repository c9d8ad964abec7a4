// Runs every hour, and picks up what Stripe could not tell us.
const { runCommand } = require("../src/command");
const { queueOutstandingShares } = require("../src/organisers/outstanding");
const { catchUp } = require("../src/webhooks/catchup");

runCommand("reconcile", async (db) => ({
  shares: await queueOutstandingShares(db),
  events: await catchUp(db),
}));
