// Applies the files under migrations/ that this database has not had, in the order of their names.
const { readFileSync, readdirSync } = require("node:fs");
const path = require("node:path");
const { runCommand } = require("../src/command");

const FOLDER = path.join(__dirname, "..", "migrations");

async function migrate(db) {
  await db.rows("create table if not exists schema_migrations (name text primary key)");
  const done = new Set((await db.rows("select name from schema_migrations")).map((row) => row.name));
  const waiting = readdirSync(FOLDER)
    .filter((name) => name.endsWith(".sql") && !done.has(name))
    .sort();
  for (const name of waiting) {
    await db.transaction(async (tx) => {
      await tx.script(readFileSync(path.join(FOLDER, name), "utf8"));
      await tx.rows("insert into schema_migrations (name) values ($1)", name);
    });
  }
  return { applied: waiting.length };
}

runCommand("migrate", (db) => db.locked("migrations", () => migrate(db)));
