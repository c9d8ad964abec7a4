// One line for each entry: time, level, message, and then name=value pairs.
function write(level, message, fields) {
  const pairs = Object.entries(fields ?? {})
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  console.log([new Date().toISOString(), level, message, ...pairs].join(" "));
}

function info(message, fields) {
  write("INFO", message, fields);
}

function warn(message, fields) {
  write("WARN", message, fields);
}

function error(message, cause, fields) {
  write("ERROR", message, { ...fields, error: cause.message, status: cause.statusCode, code: cause.code });
}

module.exports = { info, warn, error };
