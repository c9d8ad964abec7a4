// Brings timers forward when time is waited out. They stay Node's own objects. Socket timeouts keep the real time.
'use strict';

const timers = require('timers');
const promises = require('timers/promises');
const { wrap } = require('./patching.cjs');

// How often the clock is looked at. A timer that is no longer than this needs no help.
const SLICE = 100;
const { setTimeout, setInterval, clearTimeout } = timers;

module.exports = function install(waited) {
  const pending = new Set();
  const known = new WeakSet();
  // For a timer that was brought forward: the delay that it now has, for as long as it has that start.
  const shortened = new WeakMap();
  let seen = 0;

  function catchUp() {
    const jump = waited() - seen;
    if (jump <= 0) return;
    seen += jump;
    const probe = setTimeout(() => {}, 1);
    clearTimeout(probe);
    const left = (timer) => {
      const { start, delay } = shortened.get(timer) ?? {};
      return timer._idleStart + (start === timer._idleStart ? delay : timer._idleTimeout) - probe._idleStart - jump;
    };
    const live = [...pending].filter((timer) => !timer._destroyed).map((timer) => [left(timer), timer]);
    for (const [milliseconds, timer] of live.sort((a, b) => a[0] - b[0])) {
      const usual = timer._idleTimeout;
      const delay = Math.max(1, Math.ceil(milliseconds));
      timer._idleTimeout = delay;
      refresh.call(timer);
      timer._idleTimeout = usual;
      shortened.set(timer, { start: timer._idleStart, delay });
    }
  }

  function track(timer) {
    if (timer?._idleTimeout > SLICE) {
      pending.add(timer);
      known.add(timer);
    }
    return timer;
  }

  // timers/promises hides its timer, which is the last in Node's list of those with the same delay.
  function trackHidden(start, delay) {
    if (!(typeof delay === 'number' && delay > SLICE && delay < 2 ** 31)) return start();
    catchUp();
    const probe = setTimeout(() => {}, delay);
    try {
      return start();
    } finally {
      track(probe._idlePrev);
      clearTimeout(probe);
    }
  }

  const watch = setInterval(() => {
    catchUp();
    for (const timer of pending) if (timer._destroyed) pending.delete(timer);
  }, SLICE).unref();
  const prototype = Object.getPrototypeOf(watch);
  // Deno and Bun have timers of their own.
  if (typeof watch._idleStart !== 'number' || !watch._idlePrev) return clearTimeout(watch);
  const { refresh } = prototype;

  // A timer that begins after a jump must not be shortened by it, so each start catches up first.
  wrap(prototype, 'refresh', (original, timer) => {
    if (!known.has(timer)) return original.call(timer);
    catchUp();
    shortened.delete(timer);
    return track(original.call(timer));
  });
  for (const name of ['setTimeout', 'setInterval']) {
    wrap(timers, name, (original, self, given) => {
      catchUp();
      return track(Reflect.apply(original, self, given));
    });
    globalThis[name] = timers[name];
  }
  const hidden = (original, self, given) => trackHidden(() => Reflect.apply(original, self, given), given[0]);
  wrap(promises, 'setTimeout', hidden);
  wrap(promises.scheduler ?? {}, 'wait', hidden);
  wrap(promises, 'setInterval', (original, self, given) => {
    const ticks = Reflect.apply(original, self, given);
    // Its timer starts with the first `next`.
    ticks.next = (value) => {
      delete ticks.next;
      return trackHidden(() => ticks.next(value), given[0]);
    };
    return ticks;
  });
};
