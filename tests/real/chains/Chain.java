// inner is called only by middle, and that only by outer. With an argument it runs until killed.
public class Chain {
	static int inner(int n) {
		return (n * 31 + 7) % 1000003;
	}

	static int middle(int n) {
		for (int i = 0; i < 10; i++)
			n = inner(n);
		return n;
	}

	static int outer(int n) {
		for (int i = 0; i < 1000; i++)
			n = middle(n);
		return n;
	}

	public static void main(String[] arguments) {
		int n = outer(1);

		System.out.println("/tmp/perf-" + ProcessHandle.current().pid() + ".map");
		for (int i = 0; i < 20000 || arguments.length > 0; i++)
			n = outer(n);
	}
}
