// Moves the date of SQLite's own functions, for a process that the clock's library does not reach.
// Each is redefined to ask the built-in one, in an empty database, with the moved date in place of 'now'.
'use strict';

const { nodeSqlite, wrap } = require('./patching.cjs');

const FUNCTIONS = ['date', 'time', 'datetime', 'julianday', 'unixepoch', 'strftime'];
const KEYWORDS = { current_date: 'date', current_time: 'time', current_timestamp: 'datetime' };

function withDate(name, given) {
  const values = [...given];
  const at = name === 'strftime' ? 1 : 0;
  const word = values.length === at ? 'now' : typeof values[at] === 'string' && values[at].toLowerCase();
  if (word === 'now') values[at] = new Date().toISOString();
  if (word === 'subsec' || word === 'subsecond') values.splice(at, 0, new Date().toISOString());
  return values;
}

// `define(database, name, implementation)` takes and gives integers as BigInt, and `prepare` must too.
function redefineOnUse(prototype, { ahead, handshake }, { openEmpty, prepare, define }) {
  const done = new WeakSet();
  const statements = new Map();
  let empty;

  function builtIn(name, values) {
    if (!empty) done.add((empty = openEmpty()));
    const sql = `select ${name}(${values.map(() => '?')}) as value`;
    if (!statements.has(sql)) statements.set(sql, prepare(empty, sql));
    return statements.get(sql)(values).value;
  }

  function redefine(database) {
    if (done.has(database)) return;
    done.add(database);
    builtIn('date', []);
    for (const [name, like] of [...FUNCTIONS.map((it) => [it, it]), ...Object.entries(KEYWORDS)]) {
      define(database, name, (...given) => builtIn(like, ahead() ? withDate(like, given) : given));
    }
  }

  // Also before `function`, so that a definition of the app's own wins.
  for (const method of ['prepare', 'exec', 'function']) {
    wrap(prototype, method, (original, database, given) => {
      try {
        redefine(database);
      } catch {
        // A version that works otherwise. If the database is closed instead, the app's own call will say so.
        if (database.open === true || database.isOpen) handshake('sqlite-keeps-real-time');
      }
      return Reflect.apply(original, database, given);
    });
  }
}

function followBetterSqlite({ Database }, shim) {
  redefineOnUse(Database.prototype, shim, {
    openEmpty: () => new Database(':memory:', ':memory:', true, false, false, 0, null, null, null, null),
    prepare(database, sql) {
      const statement = database.prepare(sql, {}, false, false).safeIntegers(true);
      return (values) => statement.get(...values);
    },
    // Any number of arguments, BigInt, deterministic as indexes need, and allowed in the schema.
    define: (database, name, implementation) => database.function(implementation, name, -1, 1, true, false),
  });
}

function followNodeSqlite({ DatabaseSync }, shim) {
  redefineOnUse(DatabaseSync.prototype, shim, {
    openEmpty: () => new DatabaseSync(':memory:'),
    prepare(database, sql) {
      const statement = database.prepare(sql);
      statement.setReadBigInts(true);
      return (values) => statement.get(...values);
    },
    define: (database, name, implementation) =>
      database.function(name, { varargs: true, deterministic: true, useBigIntArguments: true }, implementation),
  });
}

module.exports = function install(shim) {
  wrap(process, 'dlopen', (load, self, given) => {
    const result = Reflect.apply(load, self, given);
    const addon = given[0].exports;
    if (addon?.StatementIterator && addon.Database?.prototype.function) followBetterSqlite(addon, shim);
    return result;
  });
  const sqlite = nodeSqlite();
  if (sqlite?.DatabaseSync.prototype.function) followNodeSqlite(sqlite, shim);
};
