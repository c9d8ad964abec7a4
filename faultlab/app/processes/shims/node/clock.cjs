// Reads how far faultlab has put the clock forward, and makes Node follow.
'use strict';

const { readFileSync, readlinkSync } = require('fs');
const path = require('path');
const { performance } = require('perf_hooks');
const { wrap } = require('./patching.cjs');

const TRUSTED_FOR = 5;
const realNow = performance.now.bind(performance);

// Its result has the milliseconds to add to the date, and to the monotonic clock.
function reader(link) {
  let offsets = { ahead: 0, waited: 0 };
  let staleAt = -Infinity;
  return () => {
    const now = realNow();
    if (now < staleAt) return offsets;
    staleAt = now + TRUSTED_FOR;
    try {
      const [ahead, waited] = readlinkSync(link).split(' ');
      offsets = { ahead: 1000 * ahead, waited: 1000 * waited };
    } catch {
      // The copy is being closed.
    }
    return offsets;
  };
}

function hasDateLibrary(link) {
  try {
    return readFileSync('/proc/self/maps').includes(path.join(path.dirname(link), 'libfaultlab-date'));
  } catch {
    return false;
  }
}

function moveMonotonic(waited) {
  wrap(performance, 'now', () => waited() + realNow());
  wrap(process, 'uptime', (uptime) => waited() / 1000 + uptime());
  wrap(process.hrtime, 'bigint', (bigint) => BigInt(waited()) * 1000000n + bigint());
  wrap(process, 'hrtime', (hrtime, _, [since]) => {
    const time = hrtime(since);
    time[0] += waited() / 1000;
    return time;
  });
}

// Also run as text in each vm context, so it uses nothing from this file.
function moveDate(ahead) {
  const RealDate = Date;
  const real = RealDate.now;
  const now = () => ahead() + real();
  RealDate.now = now;
  globalThis.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
    apply: () => new RealDate(now()).toString(),
    construct: (_, given, target) => Reflect.construct(RealDate, given.length ? given : [now()], target),
  });
}

module.exports = function install(link, handshake) {
  const offsets = reader(link);
  const atStart = offsets().waited;
  const waited = () => offsets().waited - atStart;
  moveMonotonic(waited);
  require('./clock-timers.cjs')(waited);
  if (hasDateLibrary(link)) return;
  const ahead = () => offsets().ahead;
  moveDate(ahead);
  require('./clock-sqlite.cjs')({ ahead, handshake });
  // Next.js runs middleware in a context, which has a Date of its own.
  const vm = require('vm');
  wrap(vm, 'createContext', (create, self, given) => {
    const isNew = !(given[0] && typeof given[0] === 'object' && (vm.isContext(given[0]) || 'Date' in given[0]));
    const context = Reflect.apply(create, self, given);
    if (isNew) vm.runInContext(`(${moveDate})`, context)(ahead);
    return context;
  });
};
