// It works on the runtime's system stack: in the garbage collector, and in C.
package main

/*
__attribute__((noinline)) int spin(void) {
	for (volatile int i = 0; i < 200000000; i++)
		;
	return 1;
}
*/
import "C"

import "runtime"

type node struct{ next *node }

//go:noinline
func callC() {
	C.spin()
}

func main() {
	var list *node
	for i := 0; i < 1000000; i++ {
		list = &node{list}
	}
	for i := 0; i < 20; i++ {
		runtime.GC()
	}
	runtime.KeepAlive(list)
	callC()
}
