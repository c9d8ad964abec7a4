// With no layer, finds the place in the app's copy of the files that stands for a real path. See places.py.
'use strict';

const path = require('path');
// Taken before they are redirected.
const fs = { ...require('fs') };

const isDevice = (name) => /^\/(dev|proc|sys)\//.test(name) && !/^\/dev\/shm(\/|$)/.test(name);

function linkOf(name) {
  try {
    return fs.lstatSync(name, { throwIfNoEntry: false })?.isSymbolicLink() ? fs.readlinkSync(name) : null;
  } catch {
    return null;
  }
}

function resolve(name, follow = true) {
  const names = (name[0] === '/' ? name : `${process.cwd()}/${name}`).split('/').reverse();
  let done = '';
  for (let links = 0; names.length; ) {
    const next = names.pop();
    if (next === '..') done = done.slice(0, Math.max(done.lastIndexOf('/'), 0));
    if (['', '.', '..'].includes(next)) continue;
    const link = (names.length || follow) && links < 40 && !isDevice(`${done}/${next}`) && linkOf(`${done}/${next}`);
    if (!link) done += `/${next}`;
    else {
      if (link[0] === '/') done = '';
      names.push(...link.split('/').reverse());
      links++;
    }
  }
  return done;
}

// Made aside and moved in, since another process may be doing the same.
function detach(real, place) {
  const status = fs.lstatSync(real);
  const draft = `${place}.${Math.random().toString(16).slice(2, 10)}`;
  if (status.isDirectory()) {
    const names = fs.readdirSync(real);
    fs.mkdirSync(draft);
    for (const name of names) fs.symlinkSync(path.join(real, name), path.join(draft, name));
  } else if (status.isFile()) fs.copyFileSync(real, draft);
  else if (status.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(real), draft);
  else return;
  try {
    if (linkOf(place) !== real) throw new Error('another process came first');
    fs.unlinkSync(place);
    fs.renameSync(draft, place);
  } catch {
    fs.rmSync(draft, { recursive: true });
  }
}

function locate(name, folder, writes, follow = true) {
  const real = resolve(name, follow);
  if (!name || `${real}/`.startsWith(`${folder}/`) || isDevice(real)) return name;
  let done = '';
  for (const next of real.split('/').slice(1)) {
    done += `/${next}`;
    if (linkOf(`${folder}/root${done}`) !== done) continue;
    if (!writes) return name;
    detach(done, `${folder}/root${done}`);
  }
  const place = `${folder}/root${real}`;
  // A link that the app made may lead out again.
  return [place, real].includes(resolve(place, follow)) ? place : locate(place, folder, writes, follow);
}

module.exports = { resolve, locate };
