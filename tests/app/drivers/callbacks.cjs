// Uses the sqlite3 package in each of its ways, and prints all that it is told.
const sqlite3 = require('sqlite3');

const db = new sqlite3.Database(process.env.URL.slice(10));
const tell = (name, then) =>
  function (...results) {
    const shown = results.map((it) => (it instanceof Error ? [it.message, it.code, it.errno] : it));
    console.log(name, JSON.stringify(shown), this instanceof sqlite3.Statement, this?.sql, this?.lastID, this?.changes);
    then?.();
  };
const steps = [
  (next) =>
    db.serialize(() => {
      db.exec(`drop table if exists t; create table t (n integer primary key, text);
        create trigger [a;b] after delete on t begin select 1; select case when 1 then 2 end; end; -- ;`);
      db.run('begin');
      const insert = db.prepare('insert into t values (?, ?)');
      const row = [0, Buffer.from('a')];
      for (row[0] = 1; row[0] < 3; row[0]++) insert.run(row, tell('run'));
      row[1].fill('b');
      insert.finalize(tell('finalize'));
      db.run('insert into t values ($n, $text)', { $n: 3, $text: new Date(5) }, tell('named'));
      db.run('commit');
      db.all('select * from t', tell('all', next));
    }),
  (next) => db.run('insert into t (n) values (1)', tell('constraint', next)),
  (next) => db.run('insert into t (n) values (1, 2)', tell('not prepared', next)),
  (next) => db.prepare('insert into t (n) values (?)', 1).on('error', tell('event', next)).run().finalize(),
  (next) => db.each('insert into t (n) values (4), (5) returning n', tell('row'), tell('complete', next)),
  (next) => db.get('update t set text = ? where n = 4 returning n', 'x', tell('get', next)),
  (next) => db.map('select n, text from t where n > 3', tell('map', next)),
  (next) => db.prepare('select n from t').get(tell('first')).get(tell('second')).reset().finalize(next),
  (next) => db.exec('begin; insert or rollback into t (n) values (1); commit', tell('exec', next)),
  (next) => db.run('delete from t where n = 5; delete from t', tell('only the first', next)),
  (next) => db.run('update t set text = null').close(tell('close', next)),
  (next) => db.get('select 1', (error) => next(console.log(error.code))),
  () => console.log('closed'),
];
(function next() {
  steps.shift()(next);
})();
