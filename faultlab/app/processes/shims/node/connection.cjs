// Follows one SQLite connection's transactions, and stops at the gate at each moment.
'use strict';

const ERRORS = {
  fail: { message: 'disk I/O error', number: 778, name: 'SQLITE_IOERR_WRITE' },
  busy: { message: 'database is locked', number: 5, name: 'SQLITE_BUSY' },
};

module.exports = class Connection {
  // The driver has isOpen(), for a transaction, rollback() and error({ message, number, name }).
  constructor(gate, driver) {
    this.gate = gate;
    this.ask = gate.ask;
    this.driver = driver;
    this.forget();
  }

  forget() {
    this.written = null;
    // Known to hold no write lock yet, which is the only time that SQLite can be busy.
    this.unlocked = false;
    // Kept only when a savepoint began the transaction, since releasing that one commits.
    this.savepoints = [];
  }

  run(statement, run) {
    const steps = this.steps(statement, run);
    let step = steps.next();
    while (!step.done) step = steps.next(step.value);
    return step.value;
  }

  // Yields whatever an asynchronous driver must wait for. `answer` is the gate's, if it was asked about this write.
  *steps(statement, run, answer) {
    const { kind, name } = statement;
    const wasOpen = this.driver.isOpen();
    if (!wasOpen) this.forget();
    const ends = kind === 'commit' || (kind === 'release' && this.savepoints.lastIndexOf(name) === 0);
    let commits = null;
    if (answer || ((kind === 'write' || (ends && this.written)) && this.gate.isOn())) {
      if (kind === 'write') yield* this.obey(answer ?? this.ask('write', name), !wasOpen || this.unlocked);
      commits = ends ? this.written : wasOpen ? null : name;
      if (commits) yield* this.obey(this.ask('commit', commits), !wasOpen);
    }
    // Even a write that breaks a constraint takes the lock.
    if (kind === 'write') this.unlocked = false;
    const result = yield run();
    this.follow(statement, wasOpen, ends);
    if (commits) yield this.ask('committed', commits);
    return result;
  }

  follow({ kind, name }, wasOpen) {
    if (kind === 'write') this.written = this.written ?? name;
    if (!wasOpen) this.unlocked = kind === 'savepoint' || (kind === 'begin' && !/^(immediate|exclusive)$/.test(name));
    if (kind === 'savepoint' && (this.savepoints.length || !wasOpen)) this.savepoints.push(name);
    if ((kind === 'release' || kind === 'rollback to') && this.savepoints.includes(name)) {
      this.savepoints.length = this.savepoints.lastIndexOf(name) + (kind === 'release' ? 0 : 1);
    }
  }

  // Leaves the transaction as the real error would.
  *obey(answer, canBeBusy) {
    const action = yield answer;
    if (!(action in ERRORS)) return;
    if (action === 'busy' && canBeBusy) throw this.driver.error(ERRORS.busy);
    if (this.driver.isOpen()) yield this.driver.rollback();
    throw this.driver.error(ERRORS.fail);
  }
};
