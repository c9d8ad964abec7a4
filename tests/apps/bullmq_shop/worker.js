// Issues tickets, with BullMQ. Correct unless BUG is acknowledged_early.
const { Worker } = require("bullmq");
const Redis = require("ioredis");
const Stripe = require("stripe");

const { BUG, REDIS_URL, STRIPE_SECRET_KEY } = process.env;

const stripe = new Stripe(STRIPE_SECRET_KEY);
const redis = new Redis(REDIS_URL, { maxRetriesPerRequest: null });

async function fulfil(job) {
  const sessionId = await redis.get(`event:${job.data.eventId}`);
  if (!sessionId) return;
  const session = await stripe.checkout.sessions.retrieve(sessionId);
  const user = session.metadata.ticket_for;
  if (session.payment_status === "paid" && user) await redis.sadd(`tickets:${user}`, session.id);
}

// A job is complete once its promise resolves.
const unawaited = async (job) => void fulfil(job).catch(console.error);
new Worker("tickets", BUG === "acknowledged_early" ? unawaited : fulfil, { connection: redis }).on("error", console.error);
