// Followers of an organiser hear when a show of theirs goes on sale.
const { fetchShow } = require("../catalogue/shows");
const { noticeOnce } = require("./notices");

async function follow(db, organiser, customer) {
  await db.rows(
    "insert into follows (organiser_id, customer_id) values ($1, $2) on conflict do nothing",
    organiser.id,
    customer.id,
  );
}

async function unfollow(db, organiser, customer) {
  await db.rows("delete from follows where organiser_id = $1 and customer_id = $2", organiser.id, customer.id);
}

function followedBy(db, customer) {
  return db.rows(
    `select o.id, o.name from follows f join organisers o on o.id = f.organiser_id
     where f.customer_id = $1 order by o.name`,
    customer.id,
  );
}

async function announceShow(db, showId) {
  const show = await fetchShow(db, showId);
  if (show.status !== "on_sale") return;
  const followers = await db.rows("select customer_id from follows where organiser_id = $1", show.organiser_id);
  for (const follower of followers) await noticeOnce(db, "newShow", follower.customer_id, { show });
}

module.exports = { announceShow, follow, followedBy, unfollow };
