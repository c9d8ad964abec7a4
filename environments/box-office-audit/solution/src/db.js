// PostgreSQL. A request, a job or a command does all of its work on one connection.
const pg = require("pg");
const config = require("./config");

// Counts and sums of cents are far below 2^53.
pg.types.setTypeParser(pg.types.builtins.INT8, Number);

const pool = new pg.Pool({ connectionString: config.databaseUrl, max: 12, idleTimeoutMillis: 0 });

// A broken connection already fails its query. With no listener it would also end the process.
pool.on("error", () => {});
pool.on("connect", (client) => client.on("error", () => {}));

class Connection {
  constructor(client) {
    this.client = client;
    this.broken = false;
  }

  async rows(text, ...values) {
    return (await this.client.query(text, values)).rows;
  }

  async one(text, ...values) {
    return (await this.rows(text, ...values))[0];
  }

  async script(text) {
    await this.client.query(text);
  }

  async transaction(work) {
    try {
      await this.client.query("begin");
      const result = await work(this);
      await this.client.query("commit");
      return result;
    } catch (error) {
      await this.cleanUp("rollback");
      throw error;
    }
  }

  // Runs `work` while no other connection holds `name`. The lock outlasts the transactions within it.
  async locked(name, work) {
    try {
      await this.rows("select pg_advisory_lock(hashtextextended($1, 0))", name);
      return await work();
    } finally {
      await this.unlock(name);
    }
  }

  // The same, but gives false at once if somebody else has the lock.
  async lockedIfFree(name, work) {
    const { taken } = await this.one("select pg_try_advisory_lock(hashtextextended($1, 0)) as taken", name);
    if (!taken) return false;
    try {
      await work();
      return true;
    } finally {
      await this.unlock(name);
    }
  }

  unlock(name) {
    return this.cleanUp("select pg_advisory_unlock(hashtextextended($1, 0))", name);
  }

  // If this fails the connection is closed afterwards, which has the same effect.
  async cleanUp(text, ...values) {
    try {
      await this.client.query(text, values);
    } catch {
      this.broken = true;
    }
  }
}

async function connected(work) {
  const connection = new Connection(await pool.connect());
  try {
    return await work(connection);
  } finally {
    connection.client.release(connection.broken);
  }
}

module.exports = { connected, pool };
