package com.shop;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

// Works until it is killed, in a thread with a long name.
public class Cart {
	static final List<Integer> PRICES = new ArrayList<>(Collections.nCopies(5000, 1));
	static long sink;

	static long total(int count, String[] names) {
		long sum = 0;

		for (long i = 0; i < 1000L * count; i++)
			sum = (sum ^ sum >>> 7) * 31 + names.length;
		return sum + PRICES.indexOf(2);
	}

	public static void main(String[] arguments) {
		new Thread(() -> {
			for (long round = 0;; round++) {
				sink += total(10, arguments);
				if (round == 1000)
					System.out.println("ready");
			}
		}, "checkout-worker-\u20ac-number-17").start();
	}
}
