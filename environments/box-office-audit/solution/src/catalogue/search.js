// Finds upcoming shows that are on sale.
const check = require("../validate");
const { GENRES, WITH_PLACE, showView } = require("./shows");

const FREE_SEAT = "from seats where seats.show_id = s.id and seats.order_id is null and not seats.blocked";

const ORDERINGS = {
  date: "s.starts_at, s.id",
  title: "lower(s.title), s.id",
  price: `(select min(price) ${FREE_SEAT}) nulls last, s.id`,
};

const MOST_WORDS = 8;

function containing(word) {
  return `%${word.replace(/[\\%_]/g, "\\$&")}%`;
}

function conditionsFor(query) {
  const values = [];
  const bind = (value) => `$${values.push(value)}`;
  const conditions = ["s.status = 'on_sale'", "s.starts_at > now()"];

  if (query.q) {
    for (const word of check.text(query.q, "q").split(/\s+/).slice(0, MOST_WORDS)) {
      conditions.push(`concat_ws(' ', s.title, s.description, v.name, o.name) ilike ${bind(containing(word))}`);
    }
  }
  if (query.city) conditions.push(`lower(v.city) = lower(${bind(check.text(query.city, "city"))})`);
  if (query.genre) conditions.push(`s.genre = ${bind(check.oneOf(query.genre, "genre", GENRES))}`);
  if (query.venue) conditions.push(`s.venue_id = ${bind(check.id(query.venue, "venue"))}`);
  if (query.from) conditions.push(`s.starts_at >= ${bind(check.moment(query.from, "from"))}`);
  if (query.until) conditions.push(`s.starts_at < ${bind(check.moment(query.until, "until"))}`);
  if (query.step_free === "true") conditions.push("v.step_free");
  if (query.max_price) {
    const most = check.integer(Number(query.max_price), "max_price", 1, 1_000_000);
    conditions.push(`exists (select ${FREE_SEAT} and seats.price <= ${bind(most)})`);
  }
  return { where: conditions.join(" and "), values };
}

async function searchShows(db, query) {
  const { where, values } = conditionsFor(query);
  const page = check.page(query);
  const ordering = ORDERINGS[check.oneOf(query.sort ?? "date", "sort", Object.keys(ORDERINGS))];
  const matching = `${WITH_PLACE} where ${where}`;
  const { total } = await db.one(`select count(*) as total from (${matching}) matching`, ...values);
  const shows = await db.rows(`${matching} order by ${ordering} limit ${page.limit} offset ${page.offset}`, ...values);
  return { shows: shows.map(showView), total, page: page.number };
}

module.exports = { searchShows };
