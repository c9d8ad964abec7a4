// A ticket shop whose webhook stores the event and leaves the work to worker.js. All its state is in Redis.
// Correct unless BUG is no_retry, enqueued_before_commit, seen_before_enqueue, or the one in worker.js.
const http = require("node:http");
const { buffer } = require("node:stream/consumers");
const { Queue } = require("bullmq");
const Redis = require("ioredis");
const Stripe = require("stripe");

const { BUG, PORT, PRICE_ID, REDIS_URL, STRIPE_SECRET_KEY, STRIPE_WEBHOOK_SECRET } = process.env;
const FULFILLING = ["checkout.session.completed", "checkout.session.async_payment_succeeded"];
const RETRIES = { attempts: 10, backoff: { type: "exponential", delay: 60_000 } };

const stripe = new Stripe(STRIPE_SECRET_KEY);
const redis = new Redis(REDIS_URL);
const queue = new Queue("tickets", { connection: redis, defaultJobOptions: BUG === "no_retry" ? {} : RETRIES });
queue.on("error", console.error);

async function accept(event) {
  const store = () => redis.set(`event:${event.id}`, event.data.object.id, "NX");
  const enqueue = (delay) => queue.add("fulfil", { eventId: event.id }, { jobId: event.id, delay });
  // With this head start the write nearly always comes first, which hides the bug.
  if (BUG === "enqueued_before_commit") return enqueue(300).then(store);
  const isNew = await store();
  // Also for an event seen before, which may have been stored and never queued.
  if (isNew || BUG !== "seen_before_enqueue") await enqueue();
}

async function answer(request) {
  if (request.url.startsWith("/buy/")) {
    const session = await stripe.checkout.sessions.create({
      mode: "payment",
      line_items: [{ price: PRICE_ID, quantity: 1 }],
      metadata: { ticket_for: request.url.slice("/buy/".length) },
      success_url: `http://${request.headers.host}/thanks`,
    });
    return [200, { url: session.url }];
  }
  if (request.url !== "/webhook") return [200, "Your ticket is on its way."];
  const body = await buffer(request);
  let event;
  try {
    event = stripe.webhooks.constructEvent(body, request.headers["stripe-signature"], STRIPE_WEBHOOK_SECRET);
  } catch {
    return [400, "Bad signature"];
  }
  if (FULFILLING.includes(event.type)) await accept(event);
  return [200, {}];
}

http
  .createServer(async (request, response) => {
    const [status, body] = await answer(request).catch((error) => [500, error.message]);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  })
  .listen(PORT);
