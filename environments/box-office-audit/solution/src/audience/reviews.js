// Only those who were let in can review a show.
const { forbidden, found } = require("../errors");
const check = require("../validate");

// A second review replaces the first, and stays hidden if that was.
async function writeReview(db, show, customer, body) {
  const attended = await db.one(
    `select 1 from tickets t join orders o on o.id = t.order_id
     where o.show_id = $1 and t.holder_id = $2 and t.scanned_at is not null`,
    show.id,
    customer.id,
  );
  if (!attended) throw forbidden("Only those who came can review a show");
  return db.one(
    `insert into reviews (show_id, customer_id, stars, body) values ($1, $2, $3, $4)
     on conflict (show_id, customer_id) do update set stars = excluded.stars, body = excluded.body
     returning id, stars, body`,
    show.id,
    customer.id,
    check.integer(body.stars, "stars", 1, 5),
    check.optional(body.body, (text) => check.text(text, "body", 2000)) ?? "",
  );
}

async function listReviews(db, showId, page) {
  const reviews = await db.rows(
    `select r.id, r.stars, r.body, r.created_at, c.name
     from reviews r join customers c on c.id = r.customer_id
     where r.show_id = $1 and not r.hidden order by r.id desc limit $2 offset $3`,
    showId,
    page.limit,
    page.offset,
  );
  return reviews.map(({ name, ...review }) => ({ ...review, author: name?.split(" ")[0] ?? "A visitor" }));
}

function ratingOf(db, showId) {
  return db.one(
    "select count(*) as reviews, round(avg(stars), 1)::float as stars from reviews where show_id = $1 and not hidden",
    showId,
  );
}

async function setHidden(db, id, hidden) {
  return found(await db.one("update reviews set hidden = $2 where id = $1 returning id, hidden", id, hidden), "review");
}

module.exports = { listReviews, ratingOf, setHidden, writeReview };
