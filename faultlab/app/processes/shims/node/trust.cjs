// Adds the run's authority to an app's own `ca`, such as its database provider's, which NODE_EXTRA_CA_CERTS misses.
'use strict';

const fs = require('fs');
const tls = require('tls');
const { wrap } = require('./patching.cjs');

module.exports = function trust(file) {
  wrap(tls, 'createSecureContext', (create, self, [options]) =>
    create.call(self, options?.ca ? { ...options, ca: [options.ca, fs.readFileSync(file)].flat() } : options),
  );
};
