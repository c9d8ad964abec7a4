const { fetchShow } = require("../catalogue/shows");
const { noticeOnce } = require("./notices");

const HOURS_AHEAD = 24;

async function sendReminders(db) {
  const holders = await db.rows(
    `select o.show_id, t.holder_id, count(*) as count
     from tickets t
       join orders o on o.id = t.order_id
       join shows s on s.id = o.show_id
       join customers c on c.id = t.holder_id
     where t.voided_at is null and c.wants_reminders and s.status <> 'cancelled'
       and s.starts_at between now() and now() + make_interval(hours => $1)
     group by o.show_id, t.holder_id`,
    HOURS_AHEAD,
  );
  let sent = 0;
  for (const holder of holders) {
    const show = await fetchShow(db, holder.show_id);
    if (await noticeOnce(db, "reminder", holder.holder_id, { show, count: holder.count })) sent += 1;
  }
  return sent;
}

module.exports = { sendReminders };
