// Random names for things that must not be guessed.
const { createHash, randomBytes, randomInt, timingSafeEqual } = require("node:crypto");

// Without the characters that are mistaken for one another when read out.
const READABLE = "ABCDEFGHJKMNPQRSTVWXYZ23456789";

function readable(length) {
  return Array.from({ length }, () => READABLE[randomInt(READABLE.length)]).join("");
}

const orderId = () => `BO-${readable(10)}`;
const barcode = () => readable(20);
const giftCode = () => [readable(4), readable(4), readable(4), readable(4)].join("-");
const token = () => randomBytes(24).toString("base64url");
const digest = (secret) => createHash("sha256").update(secret).digest("hex");

function sameSecret(one, other) {
  return timingSafeEqual(Buffer.from(digest(one)), Buffer.from(digest(other)));
}

module.exports = { barcode, digest, giftCode, orderId, sameSecret, token };
