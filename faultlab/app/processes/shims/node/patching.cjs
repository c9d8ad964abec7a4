// What the shim's parts share.
'use strict';

exports.API_HOST = /^(api|files|uploads|connect|meter-events)\.stripe\.com\.?$/i;

// `around` gets the original, its `this` and its arguments.
exports.wrap = function wrap(owner, name, around) {
  if (owner[name]) owner[name] = new Proxy(owner[name], { apply: around });
};

// Loaded at once, and without its warning, because an `import` of a built-in module cannot be seen.
exports.nodeSqlite = function nodeSqlite() {
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    return process.getBuiltinModule?.('node:sqlite');
  } catch {
    return undefined;
  } finally {
    process.emitWarning = emitWarning;
  }
};
