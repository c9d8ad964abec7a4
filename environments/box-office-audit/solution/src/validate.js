// Each function returns the value, cleaned, or refuses the request.
const { invalid, notFound } = require("./errors");

const LARGEST_ID = 2 ** 31 - 1;

function text(value, name, longest = 200) {
  if (typeof value !== "string" || !value.trim() || value.includes("\0")) {
    throw invalid(`${name} must be text`);
  }
  if (value.length > longest) throw invalid(`${name} can have up to ${longest} characters`);
  return value.trim();
}

function email(value, name = "email") {
  const address = text(value, name, 254).toLowerCase();
  if (!/^[^\s@,;<>]+@[^\s@,;<>]+\.[^\s@,;<>.]+$/.test(address)) {
    throw invalid(`${name} must be an email address`);
  }
  return address;
}

function integer(value, name, least, most) {
  if (!Number.isInteger(value) || value < least || value > most) {
    throw invalid(`${name} must be a whole number from ${least} to ${most}`);
  }
  return value;
}

function moment(value, name) {
  const date = new Date(text(value, name));
  if (Number.isNaN(date.getTime())) throw invalid(`${name} must be a date in ISO 8601`);
  return date;
}

function list(value, name, longest, each) {
  if (!Array.isArray(value) || !value.length || value.length > longest) {
    throw invalid(`${name} must be a list of 1 to ${longest} items`);
  }
  return value.map(each);
}

function distinct(values, name) {
  if (new Set(values).size !== values.length) throw invalid(`${name} has a repeat`);
  return values;
}

function oneOf(value, name, choices) {
  if (!choices.includes(value)) throw invalid(`${name} must be one of ${choices.join(", ")}`);
  return value;
}

function optional(value, check) {
  return value === undefined || value === null || value === "" ? null : check(value);
}

// A row's number, from a path or a body.
function id(value, what) {
  if (!/^\d{1,10}$/.test(String(value)) || Number(value) > LARGEST_ID) throw notFound(what);
  return Number(value);
}

function page(query) {
  const number = integer(Number(query.page ?? 1), "page", 1, 10_000);
  const size = integer(Number(query.per_page ?? 20), "per_page", 1, 100);
  return { number, limit: size, offset: (number - 1) * size };
}

module.exports = { distinct, email, id, integer, list, moment, oneOf, optional, page, text };
