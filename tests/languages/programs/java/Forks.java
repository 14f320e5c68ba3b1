// Nearly all the time goes to the arithmetic of `mix`, which has no safepoint. It then calls either
// `left` or `right`, which are small enough to be inlined. Only `toLeft` leads to `left`.
public class Forks {
	static volatile long sink;

	static void keep(long value) {
		sink = value;
	}

	static void left(long value) {
		keep(value + 1);
	}

	static void right(long value) {
		keep(value - 1);
	}

	static double mix(double x, boolean isLeft) {
		x = 3 / (3 / (3 / (3 / (3 / (3 / (3 / (3 / (x + 1) + 1) + 1) + 1) + 1) + 1) + 1) + 1);
		x = 3 / (3 / (3 / (3 / (3 / (3 / (3 / (3 / (x + 1) + 1) + 1) + 1) + 1) + 1) + 1) + 1);
		if (isLeft)
			left(Double.doubleToRawLongBits(x));
		else
			right(Double.doubleToRawLongBits(x));
		return x;
	}

	static double toLeft(double x) {
		return mix(x, true);
	}

	static double toRight(double x) {
		return mix(x, false);
	}

	public static void main(String[] arguments) {
		double x = 1;

		for (int i = 0; i < 5_000_000; i++)
			x = toRight(toLeft(x));
		// Long enough for all samples to be read while the JVM is there.
		java.util.concurrent.locks.LockSupport.parkNanos(300_000_000);
	}
}
