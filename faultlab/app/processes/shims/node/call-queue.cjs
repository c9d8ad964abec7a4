// Runs an asynchronous SQLite connection's calls one at a time, in the order in which the app made them.
//
// There is one exception, without which two requests that share a connection could never both reach the gate.
// While a request waits for a lone write that is at the gate, other requests' calls go first, just as if the
// write had been made a little later.
'use strict';

const { AsyncLocalStorage } = require('async_hooks');
const channels = require('diagnostics_channel');

const responses = new AsyncLocalStorage();
channels.subscribe?.('http.server.request.start', ({ response }) => responses.enterWith(response));

function mayPass(batch, { atGate: write, response }) {
  if (!write || !batch.response || batch.response === response || response.writableEnded) return false;
  const spoils = ({ handle, method }) => (handle === write.handle ? method !== write.method : method === 'close');
  return !batch.calls.some(spoils);
}

module.exports = class CallQueue {
  // A batch is what the app called in one go, such as BEGIN, a write and COMMIT. Nothing comes between those.
  batches = [];
  gathering = null;
  running = false;

  constructor(connection) {
    this.connection = connection;
  }

  // A call is { handle, method, run(answer) }. One that runs SQL has `statement` too, and `awaited`.
  add(call) {
    const response = responses.getStore();
    if (!this.gathering || this.gathering.response !== response) {
      this.batches.push((this.gathering = { response, calls: [] }));
      queueMicrotask(() => {
        this.gathering = null;
        this.runAll();
      });
    }
    this.gathering.calls.push(call);
  }

  next() {
    const { batches } = this;
    const index = batches.findIndex((batch) => !batch.atGate);
    const batch = batches[index];
    if (!batch || batch === this.gathering) return null;
    return batches.slice(0, index).every((earlier) => mayPass(batch, earlier)) ? batch : null;
  }

  async runAll() {
    if (this.running) return;
    this.running = true;
    for (let batch; (batch = this.next()); ) {
      if (this.sendToGate(batch)) continue;
      this.batches.splice(this.batches.indexOf(batch), 1);
      for (const call of batch.calls) await call.run(batch.answer);
    }
    this.running = false;
  }

  sendToGate(batch) {
    const { gate, isOpen } = this.connection;
    const [write, ...others] = batch.calls.filter((call) => 'statement' in call);
    const isLone = write?.statement?.kind === 'write' && write.awaited && !others.length && !isOpen;
    if (batch.answer || !batch.response || !isLone || !gate.isOn()) return false;
    batch.atGate = write;
    gate.askAsync('write', write.statement.name).then((answer) => {
      Object.assign(batch, { answer, atGate: null });
      this.runAll();
    });
    return true;
  }
};
