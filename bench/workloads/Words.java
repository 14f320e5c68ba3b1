// Work for a JIT compiler: strings, patterns, maps, sorting and calls.
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

public class Words {
	static final Pattern WORD = Pattern.compile("[0-9a-f]+-\\d+");

	static int fibonacci(int n) {
		return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
	}

	static String makeText(long seed) {
		StringBuilder text = new StringBuilder();
		for (int i = 0; i < 40000; i++) {
			seed = seed * 48271 % 2147483647;
			text.append(Long.toHexString(seed % 4096)).append('-').append(seed % 20).append(' ');
		}
		return text.toString();
	}

	static List<String> rankWords(String text) {
		Map<String, Integer> count = new HashMap<>();
		for (Matcher match = WORD.matcher(text); match.find();)
			count.merge(match.group().toUpperCase(), 1, Integer::sum);
		List<String> ranked = new ArrayList<>(count.keySet());
		ranked.sort((a, b) -> count.get(b) - count.get(a));
		return ranked;
	}

	public static void main(String[] arguments) {
		long total = 0;
		for (int round = 1; round <= 60; round++)
			total += rankWords(makeText(round)).size() + fibonacci(32);
		System.out.println(total);
	}
}
