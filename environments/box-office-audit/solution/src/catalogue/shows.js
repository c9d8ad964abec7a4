// Reading shows. programme.js changes them.
const { found } = require("../errors");

const GENRES = ["comedy", "concert", "dance", "family", "talk", "theatre"];

const WITH_PLACE = `
  select s.*, v.name as venue_name, v.address, v.city, v.time_zone, v.step_free, o.name as organiser_name
  from shows s join venues v on v.id = s.venue_id join organisers o on o.id = s.organiser_id`;

async function fetchShow(db, id) {
  return found(await db.one(`${WITH_PLACE} where s.id = $1`, id), "show");
}

async function fetchPublicShow(db, id) {
  return found(await db.one(`${WITH_PLACE} where s.id = $1 and s.status <> 'draft'`, id), "show");
}

function showView(show) {
  return {
    id: show.id,
    title: show.title,
    description: show.description,
    genre: show.genre,
    starts_at: show.starts_at,
    minutes: show.minutes,
    status: show.status,
    organiser: { id: show.organiser_id, name: show.organiser_name },
    venue: { id: show.venue_id, name: show.venue_name, city: show.city, step_free: show.step_free },
  };
}

module.exports = { GENRES, WITH_PLACE, fetchPublicShow, fetchShow, showView };
