// Idempotency keys for the calls that move an order's money. The caller holds the order's lock.

// Stripe did not start on these, so the key is as good as new.
const NOT_STARTED = [409, 429];

// Stripe gives the same answer to every later request with the key.
function keyIsSpent(error) {
  return error.statusCode >= 400 && !NOT_STARTED.includes(error.statusCode);
}

// `call` gets the request's options. `step` tells the order's calls apart.
async function withKey(db, order, step, call) {
  try {
    return await call({ idempotencyKey: `${order.id}:${step}:${order.key_round}` });
  } catch (error) {
    if (keyIsSpent(error)) {
      order.key_round += 1;
      await db.rows("update orders set key_round = $2 where id = $1", order.id, order.key_round);
    }
    throw error;
  }
}

module.exports = { withKey };
