// SPDX-License-Identifier: GPL-2.0-only
// node-driver.js [--realms] TEST...: runs each test as Node would run it alone, in one process.
// After each it writes the exit status and the size of standard output to descriptor 3.
'use strict';
const fs = require('fs');
const vm = require('vm');
const wrap = require('module').wrap;

const tests = process.argv.slice(2);
const realms = tests[0] === '--realms' && tests.shift();
const ownGlobals = new Set(Object.keys(global));
const exited = {};

process.exit = (status) => {
  if (status !== undefined) process.exitCode = status;
  throw exited;
};

// A new realm shares no maps or prototypes with earlier tests. Its global object has an
// interceptor, which hides the built-ins from the optimiser, so they are bound as constants.
function compileInRealm(source) {
  const realm = vm.createContext({console, process, Buffer});
  const names = vm.runInContext('Object.getOwnPropertyNames(this)', realm)
      .filter((name) => /^([A-Z]|parse|is)/.test(name));
  const constants = names.map((name) => `${name} = this.${name}`).join();
  return vm.runInContext(`(() => { const ${constants}; return ${source} })()`, realm);
}

function run(path) {
  const text = fs.readFileSync(path, 'utf8').replace(/^#!/, '//');
  // The comment keeps V8 from reusing what it compiled for an earlier test with the same text.
  const source = wrap(`${text}\n// ${tests.length}`);
  const main = {exports: {}};
  require.main = main;
  try {
    const body = realms ? compileInRealm(source) : vm.runInThisContext(source, {filename: path});
    body.call(main.exports, main.exports, require, main, path, '.');
  } catch (error) {
    if (error !== exited) process.exitCode = 1;
  }
}

function finish() {
  fs.writeSync(3, `${process.exitCode | 0} ${fs.fstatSync(1).size}\n`);
  process.exitCode = 0;
  for (const name of Object.keys(global))
    if (!ownGlobals.has(name)) delete global[name];
  next();
}

// A test is over when the event loop has nothing left to do.
function next() {
  if (!tests.length) return;
  process.once('beforeExit', finish);
  setImmediate(run, tests.shift());
}

next();
