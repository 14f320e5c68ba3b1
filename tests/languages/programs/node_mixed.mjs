// An ES module that matches, sorts, waits, and has two workers whose scripts get the same ids.
import {Worker} from 'worker_threads';
import truth from './node_truth.js';

const helper = JSON.stringify(new URL('node_truth.js', import.meta.url).pathname);

for (const name of ['left', 'right'])
  new Worker(`function ${name}() { let x = 1; for (let i = 0; i < 1e5; i++) x = x * 3 & 255; return x; }
              require(${helper}).spend('${name}', 300, ${name});
              require(${helper}).linger();`, {eval: true});

const haystack = 'ab'.repeat(2000);
const numbers = Array.from({length: 2000}, (_, i) => i * 7919 % 2003);

function größe𝒳() {
  return /(?:a|b)+c\d/.test(haystack);
}

function compare(a, b) {
  for (let i = 0; i < 200; i++) a = a + i - i | 0;
  return a - b;
}

function order() {
  return numbers.slice().sort(compare);
}

function pause() {
  const cell = new Int32Array(new SharedArrayBuffer(4));
  Atomics.wait(cell, 0, 0, 400);  // pause waits
  return cell;
}

truth.spend('match', 300, größe𝒳);
truth.spend('order', 300, order);
pause();
truth.linger();
