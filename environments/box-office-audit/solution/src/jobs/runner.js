// Runs due jobs, a few at a time. A job is held by a lock of its connection, so a worker that dies lets go of it.
const { setTimeout: sleep } = require("node:timers/promises");
const pg = require("pg");
const config = require("../config");
const { connected } = require("../db");
const log = require("../log");
const queue = require("./queue");

const IDLE_MS = 2000;
const AFTER_TROUBLE_MS = 100;

class Runner {
  constructor(handlers) {
    this.handlers = handlers;
    this.running = new Set();
    this.woken = false;
    this.endPause = () => {};
  }

  start() {
    this.listen();
    this.dispatch();
    log.info("worker started", { lanes: config.workerLanes });
  }

  wake() {
    this.woken = true;
    this.endPause();
  }

  // A trigger on the table notifies us of each new or changed job.
  async listen() {
    for (;;) {
      const client = new pg.Client({ connectionString: config.databaseUrl });
      const lost = new Promise((resolve) => client.on("error", resolve).on("end", resolve));
      client.on("notification", () => this.wake());
      try {
        await client.connect();
        await client.query("listen jobs");
        this.wake();
        await lost;
      } catch (error) {
        log.error("cannot listen for jobs", error);
      }
      client.end().catch(() => {});
      await sleep(AFTER_TROUBLE_MS);
    }
  }

  async dispatch() {
    for (;;) {
      this.woken = false;
      const wait = await this.fillLanes().catch((error) => {
        log.error("cannot read the queue", error);
        return AFTER_TROUBLE_MS;
      });
      if (!this.woken) await this.pause(wait);
    }
  }

  pause(milliseconds) {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, milliseconds);
      this.endPause = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  // Gives the time until it is worth looking again.
  async fillLanes() {
    const free = config.workerLanes - this.running.size;
    if (!free) return IDLE_MS;
    for (const { id, wait } of await connected((db) => queue.upcoming(db, [...this.running], free))) {
      if (wait > 0) return Math.min(wait, IDLE_MS);
      this.occupyLane(id);
    }
    return IDLE_MS;
  }

  async occupyLane(id) {
    this.running.add(id);
    const ran = await connected((db) => db.lockedIfFree(`job:${id}`, () => this.run(db, id))).catch((error) => {
      log.error("job interrupted", error, { job: id });
      return false;
    });
    if (!ran) await sleep(AFTER_TROUBLE_MS);
    this.running.delete(id);
    this.wake();
  }

  async run(db, id) {
    const job = await queue.fetchDue(db, id);
    if (!job) return;
    try {
      await this.handlers[job.kind](db, job.payload);
    } catch (error) {
      log.error("job failed", error, { kind: job.kind, subject: job.subject, attempt: job.attempts + 1 });
      await queue.postpone(db, job, error);
      return;
    }
    await queue.finish(db, job);
  }
}

module.exports = { Runner };
