import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.util.function.LongUnaryOperator;

// Two classes of the same shape are loaded, run and unloaded in turn, so that each comes to lie
// where the other has just been. Only `even` calls Even, and only `odds` calls Odds.
public class Churn {
	static long sink;

	public static class Even implements LongUnaryOperator {
		public long applyAsLong(long x) {
			for (int i = 0; i < 100_000; i++) x = (x ^ x >>> 7) * 31 + 1;
			return x;
		}
	}

	public static class Odds implements LongUnaryOperator {
		public long applyAsLong(long x) {
			for (int i = 0; i < 100_000; i++) x = (x ^ x >>> 7) * 31 + 1;
			return x;
		}
	}

	static class Loader extends ClassLoader {
		LongUnaryOperator make(String name) throws Exception {
			try (InputStream file = Churn.class.getResourceAsStream(name + ".class")) {
				byte[] bytes = file.readAllBytes();

				return (LongUnaryOperator) defineClass(name, bytes, 0, bytes.length)
					.getConstructor().newInstance();
			}
		}
	}

	static void run(LongUnaryOperator work, long nanoseconds) {
		long end = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() + nanoseconds;

		while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < end)
			sink = work.applyAsLong(sink);
	}

	static void even() throws Exception {
		run(new Loader().make("Churn$Even"), 6_000_000);
	}

	static void odds() throws Exception {
		run(new Loader().make("Churn$Odds"), 6_000_000);
	}

	// This one stays loaded while others come and go.
	static void lasting(LongUnaryOperator work) {
		run(work, 3_000_000);
	}

	public static void main(String[] arguments) throws Exception {
		LongUnaryOperator kept = new Loader().make("Churn$Even");

		for (int i = 0; i < 100; i++) {
			if (i % 2 == 0)
				even();
			else
				odds();
			lasting(kept);
			System.gc();
		}
		System.out.print(ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount());
	}
}
