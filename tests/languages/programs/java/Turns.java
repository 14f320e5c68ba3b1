import java.lang.management.ManagementFactory;
import java.util.Random;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

// Only `pack` deflates and only `unpack` inflates. They take short turns, and make much garbage.
public class Turns {
	static final Deflater DEFLATER = new Deflater(Deflater.BEST_SPEED);
	static final Inflater INFLATER = new Inflater();
	static final Object[] KEPT = new Object[4096];
	static int next;

	static byte[] allocate(int size) {
		for (int i = 0; i < 8; i++)
			KEPT[next++ % KEPT.length] = new long[256];
		return new byte[size];
	}

	static byte[] pack(byte[] plain) {
		byte[] packed = allocate(2 * plain.length);

		DEFLATER.reset();
		DEFLATER.setInput(plain);
		DEFLATER.finish();
		DEFLATER.deflate(packed);
		return packed;
	}

	static byte[] unpack(byte[] packed) throws Exception {
		byte[] plain = allocate(packed.length / 2);

		INFLATER.reset();
		INFLATER.setInput(packed);
		INFLATER.inflate(plain);
		return plain;
	}

	public static void main(String[] arguments) throws Exception {
		byte[] plain = new byte[2048];
		Random random = new Random(1);

		for (int i = 0; i < plain.length; i++)
			plain[i] = (byte) random.nextInt(16);
		while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < 2_500_000_000L)
			for (int i = 0; i < 200; i++)
				plain = unpack(pack(plain));
	}
}
