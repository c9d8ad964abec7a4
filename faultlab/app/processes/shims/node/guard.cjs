// Notes the servers and SQLite files that the app turns to, and refuses servers where no namespace does. See guard.py.
'use strict';

const dgram = require('dgram');
const fs = require('fs');
const net = require('net');
const { API_HOST, nodeSqlite, wrap } = require('./patching.cjs');
const { locate, resolve } = require('./places.cjs');

const LOCAL = /^(|(.+\.)?localhost\.?|127(\.\d+){3}|0\.0\.0\.0|::1?|::ffff:127\.0\.0\.1)$/i;

module.exports = function guard(settings) {
  const { FOLDER: folder, WATCH: watch, COPY: copy } = settings;
  const allowed = new Set(settings.PORTS.split(' '));
  const noted = new Set();
  const routes = new Map(settings.ROUTES.split(' ').map((route) => route.split('=')));

  function note(kind, target) {
    const line = `${kind}\t${target.replaceAll('\n', ' ')}\n`;
    try {
      if (!noted.has(line)) fs.appendFileSync(`${folder}/shims/.attempts`, line);
    } catch {
      // Only a diagnosis depends on it.
    }
    noted.add(line);
  }

  function listening() {
    const [program, ...args] = settings.LISTENING.split('\n');
    return String(require('child_process').spawnSync(program, args, { env: {} }).stdout).split('\n');
  }

  // A host that begins with / or @ is a Unix socket.
  function refusal(host, port) {
    const isUnix = /^[/@]/.test(host);
    const isLocal = isUnix || LOCAL.test(host) || host === require('os').hostname();
    const key = isUnix ? host : String(port);
    if (isLocal && (allowed.has(key) || host.startsWith(`${folder}/`))) return null;
    if (watch === 'refuse' && isLocal && host[0] !== '/' && listening().includes(key)) return void allowed.add(key);
    if (watch === 'build' && !settings.DATABASE_PORTS.split(' ').includes(key) && !/\.s\.PGSQL/.test(key)) return null;
    const target = isUnix ? host : `${host.split('@').pop()}:${Number(port) || ''}`;
    note('server', target);
    if (watch === 'note') return null;
    const error = new Error(`connect ECONNREFUSED: faultlab does not let the app reach ${target}`);
    return Object.assign(error, { code: 'ECONNREFUSED', syscall: 'connect', address: host, port });
  }

  // As net takes them: options, a port and a host, or a path.
  function optionsOf([first, second]) {
    if (typeof first === 'object' && first) return first;
    if (typeof first === 'string' && !(Number(first) >= 0)) return { path: first };
    return { port: first, host: typeof second === 'string' ? second : undefined };
  }

  function inTheCopy(args, writes) {
    const options = optionsOf(args);
    if (!copy || typeof options.path !== 'string' || options.path[0] === '\0') return;
    const path = locate(options.path, folder, writes, !writes);
    args[0] = typeof args[0] === 'string' ? path : { ...options, path };
  }

  // Where the sandbox has no name server, host names and the usual ports are led to the stand-ins. See routes.py.
  function toTheStandIn(args) {
    const options = optionsOf(args);
    const [host, key] = [options.host || 'localhost', String(options.port)];
    if (options.path || (['80', '443'].includes(key) && LOCAL.test(host))) return;
    const port = Number(routes.get(key === '443' && API_HOST.test(host) ? 'stripe' : key));
    if (!port) return;
    const led = { ...options, host: '127.0.0.1', port, family: 4 };
    args.splice(0, typeof args[1] === 'string' ? 2 : 1, led);
  }

  wrap(net.Server.prototype, 'listen', (listen, server, args) => (inTheCopy(args, true), listen.apply(server, args)));
  // TLS, HTTP and fetch all come through here.
  wrap(net.Socket.prototype, 'connect', (connect, socket, args) => {
    const given = Array.isArray(args[0]) ? args[0] : args;
    inTheCopy(given, false);
    toTheStandIn(given);
    const { path, host, port } = optionsOf(given);
    const error = refusal(path ? (path[0] === '\0' ? `@${path.slice(1)}` : resolve(path)) : host || 'localhost', port);
    if (!error) return connect.apply(socket, args);
    socket.connecting = true;
    setImmediate(() => socket.destroy(error));
    return socket;
  });
  for (const method of ['send', 'connect']) {
    wrap(dgram.Socket.prototype, method, (original, socket, args) => {
      // After the message, send may take an offset and a length.
      const at = method === 'connect' ? 0 : typeof args[2] === 'number' ? 3 : 1;
      const host = typeof args[at + 1] === 'string' ? args[at + 1] : 'localhost';
      const error = ['number', 'string'].includes(typeof args[at]) && refusal(host, args[at]);
      if (!error) return original.apply(socket, args);
      process.nextTick(args.findLast((arg) => typeof arg === 'function') ?? (() => {}), error);
    });
  }

  function database(given) {
    const name = given instanceof URL || Buffer.isBuffer(given) ? String(given) : given;
    if (typeof name !== 'string' || /^$|^(file:)?:memory:|mode=memory|^(libsql|https?|wss?):/.test(name)) return given;
    const uri = /^file:(?:\/\/[^/]*)?([^?#]*)(.*)/.exec(name);
    const file = uri ? decodeURIComponent(uri[1]) : name;
    for (const part of copy ? ['-wal', '-shm', '-journal'] : []) locate(resolve(file) + part, folder, true);
    const place = copy ? locate(file, folder, true) : file;
    note('sqlite', resolve(place));
    return place === file ? given : uri ? `file:${encodeURI(place)}${uri[2]}` : place;
  }

  // better-sqlite3 passes the name twice.
  const opening = (args) => ((place) => args.map((arg, at) => (at < 2 && arg === args[0] ? place : arg)))(database(args[0]));
  function guardClass(owner, name) {
    owner[name] = new Proxy(owner[name], {
      construct: (Original, args, Target) => Reflect.construct(Original, opening(args), Target),
    });
  }

  if (watch === 'build') return;
  wrap(process, 'dlopen', (load, self, args) => {
    const result = load.apply(self, args);
    const addon = args[0].exports;
    if (addon?.Database && addon.Statement) guardClass(addon, 'Database');
    if (addon?.databaseOpen) wrap(addon, 'databaseOpen', (open, owner, given) => open.apply(owner, opening(given)));
    return result;
  });
  const sqlite = nodeSqlite();
  if (sqlite) guardClass(sqlite, 'DatabaseSync');
};
