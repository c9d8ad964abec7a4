// The scanners at the venue.
const { lockByBarcode, ticketStatus } = require("./store");

function scan(db, showId, barcode, gate) {
  return db.transaction(async (tx) => {
    const ticket = await lockByBarcode(tx, barcode.toUpperCase());
    if (!ticket) return { admit: false, reason: "unknown" };
    if (ticket.show_id !== showId) return { admit: false, reason: "other_show" };

    const status = ticketStatus(ticket);
    if (status === "used") {
      return { admit: false, reason: status, scanned_at: ticket.scanned_at, gate: ticket.scanned_by };
    }
    if (status !== "valid") return { admit: false, reason: status };

    await tx.rows("update tickets set scanned_at = now(), scanned_by = $2 where id = $1", ticket.id, gate);
    return { admit: true, seat: ticket.label };
  });
}

async function attendance(db, showId) {
  const groups = await db.rows(
    `select t.scanned_by as gate, count(*) as tickets, max(t.scanned_at) as last_scan
     from tickets t join orders o on o.id = t.order_id
     where o.show_id = $1 and t.voided_at is null
     group by t.scanned_by order by t.scanned_by`,
    showId,
  );
  const gates = groups.filter((group) => group.gate);
  return {
    admitted: gates.reduce((total, gate) => total + gate.tickets, 0),
    expected: groups.find((group) => !group.gate)?.tickets ?? 0,
    gates,
  };
}

module.exports = { attendance, scan };
