// A Connection for a driver that runs its statements off the main thread, and cannot say if a transaction is open.
'use strict';

const Connection = require('./connection.cjs');

// Its caller runs one statement at a time. The driver has an async exec(sql), and error({ message, number, name }).
module.exports = class AsyncConnection extends Connection {
  isOpen = false;

  constructor(gate, driver) {
    const rollback = () => driver.exec('rollback').then(() => (this.isOpen = false));
    super(gate, { ...driver, rollback, isOpen: () => this.isOpen });
    this.ask = gate.askAsync;
  }

  async run(statement, run, answer) {
    const steps = this.steps(statement, () => run().catch((error) => this.failed(error)), answer);
    let step = steps.next();
    while (!step.done) step = steps.next(await step.value);
    return step.value;
  }

  follow(statement, wasOpen, ends) {
    super.follow(statement, wasOpen);
    this.isOpen = /^(begin|savepoint)$/.test(statement.kind) || (wasOpen && !ends && statement.kind !== 'rollback');
  }

  // Some errors roll back. BEGIN is refused only inside a transaction, and takes no lock.
  async failed(error) {
    this.isOpen &&= await this.driver.exec('begin; commit').then(() => false, () => true);
    throw error;
  }
};
