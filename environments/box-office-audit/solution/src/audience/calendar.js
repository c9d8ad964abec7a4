// iCalendar feeds (RFC 5545): a venue's programme, and the shows that a customer has tickets for.
const { WITH_PLACE } = require("../catalogue/shows");
const config = require("../config");
const { found } = require("../errors");
const ids = require("../ids");

const LINE_BYTES = 75;

function escape(text) {
  return text.replace(/[\\;,]/g, "\\$&").replace(/\r?\n/g, "\\n");
}

function stamp(date) {
  return date.toISOString().replace(/[-:]|\.\d+/g, "");
}

// A long line goes on after a break and a space, and is never cut within a character.
function fold(line) {
  const parts = [""];
  for (const character of line) {
    if (Buffer.byteLength(parts.at(-1) + character) > LINE_BYTES) parts.push(" ");
    parts[parts.length - 1] += character;
  }
  return parts.join("\r\n");
}

function eventLines(show) {
  const end = new Date(show.starts_at.getTime() + show.minutes * 60_000);
  return [
    "BEGIN:VEVENT",
    `UID:show-${show.id}@boxoffice.example`,
    `SEQUENCE:${show.edition}`,
    `DTSTAMP:${stamp(new Date())}`,
    `DTSTART:${stamp(show.starts_at)}`,
    `DTEND:${stamp(end)}`,
    `SUMMARY:${escape(show.title)}`,
    `LOCATION:${escape(`${show.venue_name}, ${show.address}, ${show.city}`)}`,
    `URL:${config.publicUrl}/shows/${show.id}`,
    `STATUS:${show.status === "cancelled" ? "CANCELLED" : "CONFIRMED"}`,
    "END:VEVENT",
  ];
}

function render(name, shows) {
  const lines = [
    "BEGIN:VCALENDAR",
    "VERSION:2.0",
    "PRODID:-//Box Office//Shows//EN",
    `X-WR-CALNAME:${escape(name)}`,
    ...shows.flatMap(eventLines),
    "END:VCALENDAR",
  ];
  return `${lines.map(fold).join("\r\n")}\r\n`;
}

async function venueFeed(db, venue) {
  const shows = await db.rows(
    `${WITH_PLACE} where s.venue_id = $1 and s.status <> 'draft' and s.starts_at > now() - interval '30 days'
     order by s.starts_at`,
    venue.id,
  );
  return render(venue.name, shows);
}

async function personalFeed(db, token) {
  const customer = found(await db.one("select id from customers where calendar_token = $1", token), "calendar");
  const shows = await db.rows(
    `${WITH_PLACE} where exists (
       select from tickets t join orders on orders.id = t.order_id
       where orders.show_id = s.id and t.holder_id = $1 and (t.voided_at is null or s.status = 'cancelled'))
     order by s.starts_at`,
    customer.id,
  );
  return render("My shows", shows);
}

// The address that the customer had before stops working.
async function newFeedAddress(db, customer) {
  const token = ids.token();
  await db.rows("update customers set calendar_token = $2 where id = $1", customer.id, token);
  return { url: `${config.publicUrl}/calendars/${token}.ics` };
}

module.exports = { newFeedAddress, personalFeed, venueFeed };
