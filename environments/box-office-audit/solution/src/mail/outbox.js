const { enqueue } = require("../jobs/queue");
const templates = require("./templates");

const SIGNATURE = ["", "Box Office", "Reply to this message to reach support."];

// Call it in the transaction that makes the mail true.
async function queueMail(db, to, template, facts) {
  const { subject, lines } = templates[template](facts);
  await enqueue(db, "mail.send", { to, subject, text: [...lines, ...SIGNATURE].join("\n") });
}

async function mailCustomer(db, customerId, template, facts) {
  const { email } = await db.one("select email from customers where id = $1", customerId);
  await queueMail(db, email, template, facts);
}

module.exports = { mailCustomer, queueMail };
