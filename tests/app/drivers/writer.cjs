// As writer.py, for Node's drivers.
const assert = require('assert');

const url = process.env.URL;
const insert = (table, first) => `insert into ${table} values (${first}), (2) returning n`;

const drivers = {
  better_sqlite3() {
    const db = require('better-sqlite3')(url.slice(10));
    const auto = (table) => assert.deepEqual(db.prepare(insert(table, '?')).pluck().all(1), [1, 2]);
    return { auto, block: db.transaction(auto) };
  },

  node_sqlite() {
    const db = new (require('node:sqlite').DatabaseSync)(url.slice(10));
    const auto = (table) => assert.equal(db.prepare(insert(table, '?')).get(1).n, 1);
    function block(table) {
      db.exec('savepoint outer');
      try {
        auto(table);
      } catch (error) {
        if (db.isTransaction) db.exec('rollback');
        throw error;
      }
      db.exec('release outer');
    }
    return { auto, block };
  },

  script() {
    const db = require('better-sqlite3')(url.slice(10));
    function block(table) {
      try {
        db.exec(`select ';'; begin; ${insert(table, 1)}; commit; -- done`);
      } finally {
        if (db.inTransaction) db.exec('rollback');
      }
    }
    return { auto: (table) => db.exec(`select 1; ${insert(table, 1)}`), block };
  },

  prisma() {
    const { PrismaBetterSqlite3 } = require('@prisma/adapter-better-sqlite3');
    const adapter = new PrismaBetterSqlite3({ url: `file:${url.slice(10)}` }).connect();
    const run = (on, sql) =>
      on.queryRaw({ sql, args: [], argTypes: [] }).catch((error) => {
        throw new Error(error.cause?.originalMessage ?? error.message);
      });
    async function block(table) {
      const transaction = await (await adapter).startTransaction();
      try {
        await run(transaction, insert(table, 1));
        await run(transaction, 'COMMIT');
      } finally {
        await run(transaction, 'ROLLBACK').catch(() => {});
        await transaction.rollback();
      }
    }
    return { auto: async (table) => run(await adapter, insert(table, 1)), block };
  },

  libsql() {
    const client = require('@libsql/client').createClient({ url: `file:${url.slice(10)}` });
    async function auto(table) {
      const { rows } = await client.execute({ sql: insert(table, '?'), args: [1] });
      assert.deepEqual(rows.map((row) => row.n), [1, 2]);
    }
    return { auto, block: (table) => client.batch([`insert into ${table} values (1), (2)`], 'deferred') };
  },

  sqlite3() {
    const db = new (require('sqlite3').verbose().Database)(url.slice(10));
    const [get, exec] = [db.get, db.exec].map((method) => require('util').promisify(method).bind(db));
    const auto = async (table) => assert.equal((await get(insert(table, '?'), 1)).n, 1);
    const block = (table) =>
      exec(`begin; ${insert(table, 1)}; commit`).catch(async (error) => {
        // Only a busy database leaves the transaction open.
        await (error.code === 'SQLITE_BUSY' ? exec('rollback') : assert.rejects(exec('rollback'), /no transaction/));
        throw error;
      });
    return { auto, block };
  },

  knex() {
    const log = { warn() {} };
    const db = require('knex')({ client: 'sqlite3', connection: { filename: url.slice(10) }, log });
    const write = (on, table) => on(table).insert([{ n: 1 }, { n: 2 }]).returning('n');
    return { auto: (table) => write(db, table), block: (table) => db.transaction((on) => write(on, table)) };
  },

  sequelize() {
    const options = { dialect: 'sqlite', storage: url.slice(10), logging: false, retry: { max: 1 } };
    const db = new (require('sequelize'))(options);
    console.warn = () => {};
    const write = (table, transaction) => db.queryInterface.bulkInsert(table, [{ n: 1 }, { n: 2 }], { transaction });
    return { auto: write, block: (table) => db.transaction((transaction) => write(table, transaction)) };
  },

  pg() {
    let client;
    async function query(...args) {
      if (!client) {
        client = new (require('pg').Client)(url).on('error', () => (client = null));
        await client.connect();
      }
      return client.query(...args);
    }
    const auto = async (table) => assert.equal((await query(insert(table, '$1'), [1])).rowCount, 2);
    async function block(table) {
      await query('begin');
      await auto(table).catch(async (error) => {
        // The server itself must have aborted the transaction.
        if (error.code) await assert.rejects(query('select 1'), { code: '25P02' });
        await query('rollback');
        throw error;
      });
      await query('commit');
    }
    return { auto, block };
  },
};

(async () => {
  const [driver, ...tables] = process.argv.slice(2);
  const ways = drivers[driver]();
  const outcomes = {};
  for (const table of tables) {
    try {
      await ways[table.split('_')[0]](table);
      outcomes[table] = 'ok';
    } catch (error) {
      outcomes[table] = error.message;
    }
  }
  console.log(JSON.stringify(outcomes));
  process.exit();
})();
