// inner is called only by middle, and that only by outer.
function inner(n) {
	return (n * 31 + 7) % 1000003;
}

function middle(n) {
	for (let i = 0; i < 10; i++)
		n = inner(n);
	return n;
}

function outer(n) {
	for (let i = 0; i < 1000; i++)
		n = middle(n);
	return n;
}

console.log(`/tmp/perf-${process.pid}.map`);
for (let n = 1; process.cpuUsage().user < 1500000;)
	for (let i = 0; i < 100; i++)
		n = outer(n);
