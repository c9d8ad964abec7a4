import { row } from './db.js';

await row('create table users (id text primary key, email text unique, "emailVerified" timestamptz)');
await row('create table tokens (token text primary key, identifier text, expires timestamptz)');
await row('create table licences (checkout text primary key, email text)');
process.exit();
