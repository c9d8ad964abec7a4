// A hash carries its own cost, so the setting can change without locking anybody out.
const { randomBytes, scrypt, timingSafeEqual } = require("node:crypto");
const { promisify } = require("node:util");
const config = require("../config");
const { invalid } = require("../errors");

const derive = promisify(scrypt);
const KEY_BYTES = 32;

function checkStrength(password) {
  if (typeof password !== "string" || password.length < 10 || password.length > 200) {
    throw invalid("password must have 10 to 200 characters");
  }
}

async function hashPassword(password) {
  checkStrength(password);
  const salt = randomBytes(16).toString("hex");
  const key = await derive(password, salt, KEY_BYTES, { N: config.passwordCost });
  return ["scrypt", config.passwordCost, salt, key.toString("hex")].join("$");
}

// Customers from the days of guest orders have no hash until they choose a password.
async function passwordMatches(password, hash) {
  if (!hash || typeof password !== "string") return false;
  const [, cost, salt, expected] = hash.split("$");
  const key = await derive(password, salt, KEY_BYTES, { N: Number(cost) });
  return timingSafeEqual(key, Buffer.from(expected, "hex"));
}

module.exports = { hashPassword, passwordMatches };
