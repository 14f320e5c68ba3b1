// Two goroutines share one processor, so that the runtime preempts them, and main calls C.
package main

/*
__attribute__((noinline)) void c_inner(void) {
	for (volatile int i = 0; i < 200000000; i++)
		;
}

__attribute__((noinline)) int c_outer(void) {
	c_inner();
	return 1;
}
*/
import "C"

import "runtime"

// It has no frame, so its frame pointer is that of middle.
//
//go:noinline
func inner(n int) int {
	return (n*31 + 7) % 1000003
}

//go:noinline
func middle(n int) int {
	for i := 0; i < 10; i++ {
		n = inner(n)
	}
	return n
}

//go:noinline
func outer(done chan int) {
	n := 1
	for i := 0; i < 5000000; i++ {
		n = middle(n)
	}
	done <- n
}

func main() {
	runtime.GOMAXPROCS(1)
	done := make(chan int)
	go outer(done)
	go outer(done)
	<-done
	<-done
	C.c_outer()
}
