const nodemailer = require("nodemailer");
const config = require("../config");

const relay = nodemailer.createTransport({
  host: config.mail.host,
  port: config.mail.port,
  connectionTimeout: 10_000,
  socketTimeout: 30_000,
});

async function deliver({ to, subject, text }) {
  await relay.sendMail({ from: config.mail.from, to, subject, text });
}

module.exports = { deliver };
