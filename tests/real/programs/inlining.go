package main

type ruler struct{ position int }

func (r *ruler) slide(turns int) {
	for ; turns > 0; turns-- {
		r.position = r.position*31 + turns
	}
}

//go:noinline
func measure(r *ruler) {
	r.slide(200000000)
}

func main() {
	measure(&ruler{})
}
