// Figures and lists for staff, and for passing on to organisers.
const { sum } = require("../money");

async function statement(db, organiser) {
  const shows = await db.rows(
    `select s.id, s.title, s.starts_at, s.status, count(o.id) as orders,
       coalesce(sum(o.total), 0) as sales,
       coalesce(sum(o.share_due), 0) as share_due,
       coalesce(sum(o.share_sent), 0) as share_sent,
       max(o.share_paid_at) as last_paid_at
     from shows s left join orders o on o.show_id = s.id and o.status = 'paid'
     where s.organiser_id = $1 and s.status <> 'draft'
     group by s.id order by s.starts_at`,
    organiser.id,
  );
  return {
    organiser: organiser.id,
    share_due: sum(shows, (show) => show.share_due),
    share_sent: sum(shows, (show) => show.share_sent),
    shows,
  };
}

function salesByDay(db, show) {
  return db.rows(
    `select to_char(paid_at at time zone $2, 'YYYY-MM-DD') as day, count(*) as orders,
       sum(cardinality(seat_ids)) as seats, sum(total) as sales
     from orders where show_id = $1 and status = 'paid' group by 1 order by 1`,
    show.id,
    show.time_zone,
  );
}

// A spreadsheet would run a cell that starts like a formula.
function csvCell(value) {
  const text = String(value ?? "").replace(/^[=+\-@]/, "'$&");
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

async function guestList(db, show) {
  const guests = await db.rows(
    `select seats.label, c.name, c.email, t.scanned_at
     from tickets t join seats on seats.id = t.seat_id join customers c on c.id = t.holder_id
     where seats.show_id = $1 and t.voided_at is null order by seats.id`,
    show.id,
  );
  const lines = [
    ["seat", "name", "email", "arrived"],
    ...guests.map((guest) => [guest.label, guest.name, guest.email, guest.scanned_at?.toISOString()]),
  ];
  return lines.map((cells) => `${cells.map(csvCell).join(",")}\r\n`).join("");
}

module.exports = { guestList, salesByDay, statement };
