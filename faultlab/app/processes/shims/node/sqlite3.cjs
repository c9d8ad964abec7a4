// Hooks the sqlite3 package, whose calls return at once and report to a callback.
//
// Its own queue cannot be paused, so calls wait in ours. A native statement starts to prepare itself as it is made,
// so the app holds a stand-in, and the native one is made when its turn comes.
'use strict';

const { AsyncResource } = require('async_hooks');
const { types } = require('util');
const AsyncConnection = require('./async-connection.cjs');
const CallQueue = require('./call-queue.cjs');
const { classify, partsOf } = require('./statements.cjs');

const CODES = { 5: 'SQLITE_BUSY', 10: 'SQLITE_IOERR' };

function error({ message, number }) {
  // It reports no extended codes.
  const errno = number & 0xff;
  return Object.assign(new Error(`${CODES[errno]}: ${message}`), { errno, code: CODES[errno] });
}

// Gives all of the callback's arguments.
function called(method, self, ...args) {
  return new Promise((resolve, reject) => {
    method.call(self, ...args, (...results) => (results[0] ? reject(results[0]) : resolve(results)));
  });
}

// The driver copies parameters when it is called, so the app may change them afterwards.
function copied(value, isNested) {
  if (Buffer.isBuffer(value)) return Buffer.from(value);
  if (types.isDate(value)) return new Date(value);
  if (isNested || !value || typeof value !== 'object' || types.isRegExp(value)) return value;
  const copy = Array.isArray(value) ? Array(value.length) : {};
  for (const key in value) copy[key] = copied(value[key], true);
  return copy;
}

// Gives a function that tells the app of an outcome as the driver would: by the callback, or else by an event.
function reporter(self, callback) {
  const report = AsyncResource.bind((results) => {
    if (callback) callback.apply(self, results);
    else if (results[0]) self.emit('error', results[0]);
  });
  // Outside our promises, so that what the app throws is an uncaught exception and stops no other call.
  return (results) => process.nextTick(report, results);
}

const takeCallback = (args) => (typeof args[args.length - 1] === 'function' ? args.pop() : undefined);

module.exports = function hook(addon, { isOurs, gate }) {
  const { Database, Statement } = addon;
  const { exec } = Database.prototype;
  const { all, reset } = Statement.prototype;
  const queues = new WeakMap();
  const standIns = new WeakMap();

  function queueOf(database) {
    if (database instanceof Database && !queues.has(database)) {
      const driver = { exec: (sql) => called(exec, database, sql), error };
      queues.set(database, isOurs(database.filename) ? new CallQueue(new AsyncConnection(gate, driver)) : null);
    }
    return queues.get(database);
  }

  const gated = (queue, statement, run, answer) => (statement ? queue.connection.run(statement, run, answer) : run());

  Database.prototype.exec = function (...args) {
    const [script, callback] = args;
    const queue = queueOf(this);
    if (!queue || typeof script !== 'string' || (args.length > 1 && typeof callback !== 'function')) {
      return exec.apply(this, args);
    }
    const report = reporter(this, callback);
    const parts = partsOf(script);
    const runParts = async (answer) => {
      for (const [sql, statement] of parts) await gated(queue, statement, () => called(exec, this, sql), answer);
      return [null];
    };
    const run = (answer) => runParts(answer).then(report, (failure) => report([failure]));
    const statement = parts.length === 1 ? parts[0][1] : null;
    queue.add({ handle: this, method: 'exec', statement, awaited: Boolean(callback), run });
    return this;
  };

  for (const method of ['close', 'wait', 'loadExtension']) {
    const original = Database.prototype[method];
    Database.prototype[method] = function (...args) {
      if (!queueOf(this)) return original.apply(this, args);
      const report = reporter(this, takeCallback(args));
      const run = () => called(original, this, ...args).then(report, (failure) => report([failure]));
      queueOf(this).add({ handle: this, method, run });
      return this;
    };
  }

  addon.Statement = new Proxy(Statement, {
    construct(_, args, subclass) {
      const [database, sql, callback] = args;
      const queue = queueOf(database);
      if (!queue || typeof sql !== 'string') return Reflect.construct(Statement, args, subclass);
      const handle = Object.create(subclass.prototype, { sql: { value: sql } });
      const state = { database, queue, statement: classify(sql), native: null };
      const report = reporter(handle, callback);
      const run = () =>
        new Promise((resolve) => {
          const native = new Statement(database, sql, (failure) => {
            if (!failure) state.native = native;
            resolve(report([failure]));
          });
        });
      standIns.set(handle, state);
      queue.add({ handle, method: 'prepare', run });
      return handle;
    },
  });

  for (const method of ['run', 'get', 'all', 'each', 'bind', 'reset', 'finalize']) {
    const original = Statement.prototype[method];
    const runsSql = ['run', 'get', 'all', 'each'].includes(method);
    Statement.prototype[method] = function (...args) {
      const state = standIns.get(this);
      if (!state) return original.apply(this, args);
      const { queue } = state;
      const statement = runsSql ? state.statement : null;
      const callbacks = [takeCallback(args), method === 'each' && takeCallback(args)].filter(Boolean).reverse();
      const [report, complete] = [0, 1].map((index) => reporter(this, callbacks[index]));
      const parameters = args.map((value) => copied(value));
      if (method === 'finalize') state.ending = true;

      const step = async () => {
        const results = await called(method === 'each' ? all : original, state.native, ...parameters);
        // A write with RETURNING commits only once it is reset, which would make a further `get` write again.
        const isLeftUnread = method === 'run' || (method === 'get' && state.ending);
        if (statement && isLeftUnread && /returning/i.test(this.sql)) await called(reset, state.native);
        return results;
      };
      const run = async (answer) => {
        // The driver drops the calls to a statement that could not be prepared.
        if (!state.native) return;
        const results = await gated(queue, statement, step, answer).catch((failure) => [failure]);
        const [failure, rows = []] = results;
        if (method === 'run' && !failure) {
          const { lastID, changes } = state.native;
          process.nextTick(() => Object.assign(this, { lastID, changes }));
        }
        if (method !== 'each' || failure) report(results);
        if (method !== 'each') return;
        for (const row of rows) report([null, row]);
        complete([null, rows.length]);
      };
      queue.add({ handle: this, method, run, ...(runsSql && { statement, awaited: callbacks.length > 0 }) });
      return method === 'finalize' ? state.database : this;
    };
  }
};
