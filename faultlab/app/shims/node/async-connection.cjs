// A Connection for a driver that runs its statements off the main thread, and cannot say if a transaction is open.
'use strict';

const Connection = require('./connection.cjs');

const { ERRORS } = Connection;

// Its caller runs one statement at a time. The driver has an async exec(sql), and error({ message, number, name }).
module.exports = class AsyncConnection extends Connection {
  isOpen = false;

  // `answer` is the gate's, if it has been asked about this write already.
  async run(statement, run, answer) {
    const { kind, name } = statement;
    const wasOpen = this.isOpen;
    if (!wasOpen) this.forget();
    const ends = kind === 'commit' || (kind === 'release' && this.savepoints.lastIndexOf(name) === 0);
    let commits = null;
    if (answer || ((kind === 'write' || (ends && this.written)) && this.gate.isOn())) {
      if (kind === 'write') await this.obey(answer ?? this.gate.askAsync('write', name), !wasOpen || this.unlocked);
      commits = ends ? this.written : wasOpen ? null : name;
      if (commits) await this.obey(this.gate.askAsync('commit', commits), !wasOpen);
    }
    if (kind === 'write') this.unlocked = false;
    const result = await run().catch(async (error) => {
      if (wasOpen) await this.checkStillOpen();
      throw error;
    });
    this.follow(statement, wasOpen);
    this.isOpen = kind === 'begin' || kind === 'savepoint' || (wasOpen && !ends && kind !== 'rollback');
    if (commits) await this.gate.askAsync('committed', commits);
    return result;
  }

  // Some errors roll back. BEGIN is refused only inside a transaction, and takes no lock.
  async checkStillOpen() {
    this.isOpen = await this.driver.exec('begin; commit').then(() => false, () => true);
  }

  // Leaves the transaction as the real error would.
  async obey(answer, canBeBusy) {
    const action = await answer;
    if (!(action in ERRORS)) return;
    if (action === 'busy' && canBeBusy) throw this.driver.error(ERRORS.busy);
    if (this.isOpen) await this.driver.exec('rollback');
    this.isOpen = false;
    throw this.driver.error(ERRORS.fail);
  }
};
