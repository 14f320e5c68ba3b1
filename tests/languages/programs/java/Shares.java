import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

// Three methods take turns. It prints the share of each by the thread's own CPU clock.
public class Shares {
	static final ThreadMXBean CLOCK = ManagementFactory.getThreadMXBean();
	static final long[] SPENT = new long[3];
	static long sink;

	static long small(long steps, long x) {
		while (steps-- > 0) x = (x ^ x >>> 7) * 31 + 1; // the line of small
		return x;
	}

	static long medium(long steps, long x) {
		while (steps-- > 0) x = (x ^ x >>> 9) * 33 + 1;
		return x;
	}

	static long large(long steps, long x) {
		while (steps-- > 0) x = (x ^ x >>> 11) * 37 + 1;
		return x;
	}

	static long lap(int index, long before) {
		long now = CLOCK.getCurrentThreadCpuTime();

		SPENT[index] += now - before;
		return now;
	}

	static void round(long steps) {
		long time = CLOCK.getCurrentThreadCpuTime();

		sink = small(steps, sink);
		time = lap(0, time);
		sink = medium(3 * steps, sink);
		time = lap(1, time);
		sink = large(6 * steps, sink);
		lap(2, time);
	}

	static long spent() {
		return SPENT[0] + SPENT[1] + SPENT[2];
	}

	static void measure(long steps) {
		java.util.Arrays.fill(SPENT, 0);
		while (spent() < 1_200_000_000L)
			round(steps);
	}

	// The arguments are the number of rounds to warm up with, and the steps of `small`.
	public static void main(String[] arguments) {
		for (int i = Integer.parseInt(arguments[0]); i > 0; i--)
			round(20);
		measure(Long.parseLong(arguments[1]));
		String[] names = { "small", "medium", "large" };

		System.out.println("method,pct");
		for (int i = 0; i < names.length; i++)
			System.out.println(names[i] + "," + 100.0 * SPENT[i] / spent());
	}
}
