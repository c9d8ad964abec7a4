// Gives an order that expired though it was paid its seats after all.
const { holdSeats } = require("../catalogue/seats");
const ledger = require("../gifts/ledger");
const { fulfil } = require("../orders/fulfilment");

async function isStillPossible(tx, order) {
  const show = await tx.one("select *, starts_at <= now() as begun from shows where id = $1 for share", order.show_id);
  if (show.status !== "on_sale" || show.begun) return false;

  const seats = await tx.rows("select * from seats where id = any($1) order by id for no key update", order.seat_ids);
  if (seats.some((seat) => seat.order_id || seat.blocked)) return false;

  if (!order.gift_amount) return true;
  await tx.rows("select from gift_cards where id = $1 for no key update", order.gift_card_id);
  return (await ledger.fetchCard(tx, order.gift_card_id)).balance >= order.gift_amount;
}

// Staff may have changed the seats' prices while they were free. The old ones are lost then, so the total is split evenly.
function priceAsPaid(tx, order) {
  return tx.rows(
    `update tickets set price = ($2::int + number - 1) / $3::int
     where order_id = $1 and (select sum(price) from tickets where order_id = $1) <> $2::int`,
    order.id,
    order.total,
    order.seat_ids.length,
  );
}

// Says whether it did.
function reinstate(db, order, payment) {
  return db.transaction(async (tx) => {
    if (!(await isStillPossible(tx, order))) return false;
    // An order can have only one entry of each kind, so its first spending is made to stand.
    await tx.rows("delete from gift_entries where order_id = $1 and kind = 'release'", order.id);
    await holdSeats(tx, order);
    await fulfil(tx, order, payment);
    await priceAsPaid(tx, order);
    return true;
  });
}

module.exports = { reinstate };
