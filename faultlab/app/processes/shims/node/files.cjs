// With no layer, sends Node's reads and writes to the app's copy of the files. In a layer, mends rename.
'use strict';

const fs = require('fs');
const { fileURLToPath } = require('url');
const { wrap } = require('./patching.cjs');
const { locate } = require('./places.cjs');

// For each argument: "r" reads it, "w" writes it, and a capital does so without following a link.
const USES = {
  r: 'stat access exists readdir opendir',
  R: 'lstat readlink',
  w: 'writeFile appendFile truncate chmod chown utimes',
  W: 'mkdir mkdtemp rm rmdir unlink lchown lutimes',
  WW: 'rename link',
  rw: 'copyFile cp',
  '-W': 'symlink',
  o: 'open readFile',
};
const { O_WRONLY, O_RDWR, O_CREAT, O_TRUNC } = fs.constants;

function opensToWrite(how) {
  const flags = how?.flag ?? how;
  return typeof flags === 'number' ? flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC) : /^([wax]+s?\+?|rs?\+)$/.test(flags);
}

exports.redirect = function redirect(folder) {
  function moved(given, use) {
    const name = given instanceof URL ? fileURLToPath(given) : Buffer.isBuffer(given) ? String(given) : given;
    if (typeof name !== 'string' || use === '-') return given;
    const place = locate(name, folder, 'wW'.includes(use), 'rw'.includes(use));
    return place === name ? given : place;
  }

  for (const [uses, names] of Object.entries(USES)) {
    const around = (original, self, args) => {
      const actual = uses === 'o' ? (opensToWrite(args[1]) ? 'w' : 'r') : uses;
      return original.apply(self, args.map((arg, index) => moved(arg, actual[index] ?? '-')));
    };
    for (const name of names.split(' ')) {
      wrap(fs, name, around);
      wrap(fs, `${name}Sync`, around);
      wrap(fs.promises, name, around);
    }
  }
};

// A layer is several mounts, so a rename fails where it would work on the user's one disk.
exports.mendRename = function mendRename() {
  const { renameSync } = fs;
  function move(error, from, to) {
    if (error?.code !== 'EXDEV') throw error;
    const draft = `${to instanceof URL ? fileURLToPath(to) : to}.${process.pid}`;
    fs.cpSync(from, draft, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
    renameSync(draft, to);
    fs.rmSync(from, { recursive: true });
  }

  wrap(fs, 'renameSync', (rename, _, [from, to]) => {
    try {
      rename(from, to);
    } catch (error) {
      move(error, from, to);
    }
  });
  wrap(fs.promises, 'rename', (rename, _, [from, to]) => rename(from, to).catch((error) => move(error, from, to)));
  wrap(fs, 'rename', (rename, _, [from, to, done]) =>
    rename(from, to, (error) => {
      try {
        if (error) move(error, from, to);
      } catch (failure) {
        return done(failure);
      }
      done(null);
    }),
  );
};
