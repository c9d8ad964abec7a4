const { found, invalid } = require("../errors");
const check = require("../validate");

function timeZone(value) {
  const name = check.text(value, "time_zone");
  try {
    return new Intl.DateTimeFormat("en-US", { timeZone: name }).resolvedOptions().timeZone;
  } catch {
    throw invalid("time_zone must be a name such as America/Chicago");
  }
}

function createVenue(db, body) {
  return db.one(
    "insert into venues (name, address, city, time_zone, step_free) values ($1, $2, $3, $4, $5) returning *",
    check.text(body.name, "name"),
    check.text(body.address, "address"),
    check.text(body.city, "city"),
    timeZone(body.time_zone),
    body.step_free === true,
  );
}

async function fetchVenue(db, id) {
  return found(await db.one("select * from venues where id = $1", id), "venue");
}

function listVenues(db, city) {
  return db.rows(
    `select v.*, count(s.id) as upcoming_shows
     from venues v left join shows s on s.venue_id = v.id and s.status = 'on_sale' and s.starts_at > now()
     where $1::text is null or lower(v.city) = lower($1)
     group by v.id order by v.city, v.name`,
    city,
  );
}

module.exports = { createVenue, fetchVenue, listVenues };
