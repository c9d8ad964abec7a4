// Writes two rows to each table with mysql2, and prints what came of it. A table's name begins with the way to write.
const assert = require('assert');
const mysql = require('mysql2/promise');

const [method, ...tables] = process.argv.slice(2);
const options = { uri: process.env.URL, multipleStatements: true, compress: true };
if (method === 'execute') options.ssl = { ca: process.env.CA };

async function write(connection, way, table) {
  const insert = `insert into ${table} values (?), (2)`;
  if (way === 'several') {
    const [results] = await connection.query(`select ';'; begin; ${insert}; commit; select 3 as n`, [1]);
    assert.deepEqual([results.length, results[2].affectedRows, results[4]], [5, 2, [{ n: 3 }]]);
    return;
  }
  if (way === 'block') await connection.beginTransaction();
  assert.equal((await connection[method](insert, [1]))[0].affectedRows, 2);
  if (way === 'block') await connection[method]('commit');
}

(async () => {
  const outcomes = {};
  for (const table of tables) {
    const connection = await mysql.createConnection(options);
    connection.on('error', () => {});
    await connection.changeUser({ user: 'another', password: 'word', database: 'elsewhere' });
    try {
      await write(connection, table.split('_')[0], table);
      outcomes[table] = 'ok';
    } catch (error) {
      outcomes[table] = `${error.errno} ${error.message}`;
      // The connection is still in step with the server.
      if (!error.fatal) assert.deepEqual((await connection[method]('select 7 as n'))[0], [{ n: 7 }]);
    }
    connection.destroy();
  }
  console.log(JSON.stringify(outcomes));
})();
