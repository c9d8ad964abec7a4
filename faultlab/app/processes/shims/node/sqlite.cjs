// Hooks SQLite's drivers up to the gate, for the manifest's file only.
'use strict';

const fs = require('fs');
const path = require('path');
const Connection = require('./connection.cjs');
const patching = require('./patching.cjs');
const { classify, partsOf } = require('./statements.cjs');

// The file itself may not have been made yet.
const real = (file) =>
  fs.existsSync(file) ? fs.realpathSync(file) : path.join(fs.realpathSync(path.dirname(file)), path.basename(file));

function isSameFile(name, file) {
  try {
    const uri = /^file:(?:\/\/[^/]*)?([^?#]*)/.exec(name);
    return real(uri ? decodeURIComponent(uri[1]) : name) === real(file);
  } catch {
    return false;
  }
}

// `around` gets a function that makes the original call.
const wrap = (owner, method, around) =>
  patching.wrap(owner, method, (original, self, args) => around(() => Reflect.apply(original, self, args), self, args));

// A synchronous driver. `exec`, `prepare` and each of `runs` is an [owner, method], called on a database or statement.
function hook({ isOurs, gate }, { exec: [owner, method], prepare, runs, location, isOpen, error }) {
  const exec = owner[method];
  const connections = new WeakMap();
  const prepared = new WeakMap();

  function connectionOf(database) {
    if (!connections.has(database)) {
      const driver = { isOpen: () => isOpen(database), rollback: () => exec.call(database, 'rollback'), error };
      connections.set(database, isOurs(location(database)) ? new Connection(gate, driver) : null);
    }
    return connections.get(database);
  }

  wrap(owner, method, (run, database, [script]) => {
    const parts = partsOf(script);
    if (!parts.some(([, statement]) => statement) || !connectionOf(database)) return run();
    for (const [sql, statement] of parts) {
      const runPart = () => exec.call(database, sql);
      statement ? connectionOf(database).run(statement, runPart) : runPart();
    }
  });
  wrap(...prepare, (run, database, [sql]) => {
    const handle = run();
    const statement = classify(sql);
    if (statement && connectionOf(database)) prepared.set(handle, [connectionOf(database), statement]);
    return handle;
  });
  for (const [runner, name, finish = (result) => result] of runs) {
    wrap(runner, name, (run, handle) => {
      const [connection, statement] = prepared.get(handle) ?? [];
      return connection ? connection.run(statement, () => finish(run())) : run();
    });
  }
}

const methodsOf = (Database, Statement) => ({
  exec: [Database.prototype, 'exec'],
  prepare: [Database.prototype, 'prepare'],
  runs: ['run', 'get', 'all'].map((method) => [Statement.prototype, method]),
});

function hookBetterSqlite(addon, settings) {
  let SqliteError;
  // Renamed in version 13.
  wrap(addon, addon.initialize ? 'initialize' : 'setErrorConstructor', (set, _, [constructor]) => {
    SqliteError = constructor;
    return set();
  });
  hook(settings, {
    ...methodsOf(addon.Database, addon.Statement),
    location: (database) => database.name,
    isOpen: (database) => database.inTransaction,
    error: ({ message, name }) => new SqliteError(message, name),
  });
}

function hookLibsql(addon, settings) {
  const BATCH = 100;
  const { rowsNext } = addon;
  const locations = new WeakMap();
  const unread = new WeakMap();

  // A write with RETURNING commits only once its rows are read.
  function readAhead(rows) {
    const all = [];
    for (let more = true; more; ) {
      const batch = Array(BATCH);
      rowsNext.call(rows, batch);
      all.push(...batch.filter(Boolean));
      more = Boolean(batch[BATCH - 1]);
    }
    unread.set(rows, all);
    return rows;
  }

  wrap(addon, 'rowsNext', (run, rows, [batch]) =>
    unread.has(rows) ? void Object.assign(batch, unread.get(rows).splice(0, BATCH)) : run(),
  );
  wrap(addon, 'databaseOpen', (open, _, [location]) => {
    const database = open();
    locations.set(database, location);
    return database;
  });
  hook(settings, {
    exec: [addon, 'databaseExecSync'],
    prepare: [addon, 'databasePrepareSync'],
    runs: [[addon, 'statementRun'], [addon, 'statementGet'], [addon, 'statementRowsSync', readAhead]],
    location: (database) => locations.get(database),
    isOpen: (database) => addon.databaseInTransaction(database),
    error: ({ message, name, number }) =>
      Object.assign(new Error(message), { libsqlError: true, code: name, rawCode: number }),
  });
}

// Drivers are caught as their native part loads, which no bundler can hide.
function hookAddons(settings) {
  wrap(process, 'dlopen', (load, _, [module]) => {
    const result = load();
    const addon = module.exports;
    if (addon?.StatementIterator && (addon.initialize || addon.setErrorConstructor)) hookBetterSqlite(addon, settings);
    if (addon?.databaseExecSync && addon.statementRowsSync) hookLibsql(addon, settings);
    if (addon?.OPEN_READWRITE && addon.Statement?.prototype.each) require('./sqlite3.cjs')(addon, settings);
    return result;
  });
}

function hookNodeSqlite(settings) {
  const sqlite = patching.nodeSqlite();
  if (!sqlite?.DatabaseSync.prototype.location) return;
  hook(settings, {
    ...methodsOf(sqlite.DatabaseSync, sqlite.StatementSync),
    location: (database) => database.location(),
    isOpen: (database) => database.isTransaction,
    error: ({ message, number }) =>
      Object.assign(new Error(message), { code: 'ERR_SQLITE_ERROR', errcode: number, errstr: message }),
  });
}

module.exports = function patch(file, gateFolder) {
  const settings = { isOurs: (name) => isSameFile(name, file), gate: require('./gate.cjs')(gateFolder) };
  hookAddons(settings);
  hookNodeSqlite(settings);
};
