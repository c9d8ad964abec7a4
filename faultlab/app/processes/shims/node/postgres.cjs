// Makes Node trust the PostgreSQL proxy's certificate, on connections to that proxy only.
// NODE_EXTRA_CA_CERTS would not serve an app that gives its driver its provider's own `ca`.
'use strict';

const fs = require('fs');
const tls = require('tls');

// Drivers connect first, and then start TLS on that socket.
module.exports = function trust({ FAULTLAB_POSTGRES_PORTS: ports, PGSSLROOTCERT: file }) {
  const connect = tls.connect;
  tls.connect = function (...args) {
    const socket = args[0]?.socket;
    const isOurs = ports.split(' ').includes(String(socket?.remotePort)) && /^(127\.|::1$)/.test(socket.remoteAddress);
    return connect.apply(this, isOurs ? [{ ...args[0], ca: fs.readFileSync(file) }, ...args.slice(1)] : args);
  };
};
