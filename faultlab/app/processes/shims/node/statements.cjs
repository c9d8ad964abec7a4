// Tells which SQLite statements write, and which begin or end a transaction.
'use strict';

const TOKEN = /('[^']*'|--[^\n]*|\/\*[^]*?\*\/)|"[^"]*"|`[^`]*`|\[[^\]]*\]|;/g;
const TRIGGER = /^\s*create\s+(temp\w*\s+)?trigger\b/i;
const NAME = '(?:"[^"]*"|`[^`]*`|\\[[^\\]]*\\]|[\\p{L}\\p{N}_$]+)';
const VERB = '(?:insert(?:\\s+or\\s+\\w+)?\\s+into|replace\\s+into|delete\\s+from|update(?:\\s+or\\s+\\w+)?)';
const TARGET = `${VERB}\\b\\s*(?:${NAME}\\s*\\.\\s*)*(${NAME})`;
const WRITE = new RegExp(`^${TARGET}`, 'iu');
const WRITE_AFTER_WITH = new RegExp(`^with\\b[^]*?\\)\\s*${TARGET}`, 'iu');
const CONTROL = /^(begin|commit|end|rollback|savepoint|release)\b/i;

const withoutText = (sql) => sql.replace(TOKEN, (token, hidden) => (hidden ? ' ' : token));

// A script's statements, each with its semicolon.
function split(script) {
  const statements = [];
  let start = 0;
  for (const { 0: token, index } of script.includes(';') ? script.matchAll(TOKEN) : []) {
    if (token !== ';') continue;
    const sql = script.slice(start, index + 1);
    const bare = withoutText(sql);
    // A trigger's body has semicolons that end nothing.
    if (TRIGGER.test(bare) && !/;\s*end\s*;$/i.test(bare)) continue;
    if (bare.trim() !== ';') statements.push(sql);
    start = index + 1;
  }
  return withoutText(script.slice(start)).trim() ? [...statements, script.slice(start)] : statements;
}

// The first statement's { kind, name }, where the name is the table, the savepoint or the word after BEGIN.
function classify(sql) {
  if (typeof sql !== 'string' || /^\s*select\b[^;]*$/i.test(sql)) return null;
  const bare = withoutText(split(sql)[0] ?? '').trim();
  if (CONTROL.test(bare)) {
    const words = bare.toLowerCase().match(/[\w$]+/g);
    const partial = words[0] === 'rollback' && words.slice(1, 3).includes('to');
    const kind = partial ? 'rollback to' : words[0] === 'end' ? 'commit' : words[0];
    return { kind, name: kind === 'begin' ? words[1] : words[words.length - 1] };
  }
  const table = (WRITE.exec(bare) ?? WRITE_AFTER_WITH.exec(bare))?.[1];
  return table ? { kind: 'write', name: /^["`[]/.test(table) ? table.slice(1, -1) : table.toLowerCase() } : null;
}

// [sql, statement] for each part that must run by itself. A script that has no moments stays whole.
function partsOf(script) {
  const parts = typeof script === 'string' ? split(script).map((sql) => [sql, classify(sql)]) : [];
  return parts.some(([, statement]) => statement) ? parts : [[script, null]];
}

module.exports = { classify, partsOf };
