/* Turns the names in class files into those that Java's source has. The caller frees each. */
#pragma once

#include "base/common.h"

/*
 * `com/shop/Cart` as `com.shop.Cart`. A class that the JVM has generated loses the address and the
 * serial number in its name, which differ from run to run.
 */
char *jvm_class_name(const char *internal);

/* `com.shop.Cart.total(int, String[])`, or NULL if the descriptor is not a method's. */
char *jvm_method_name(const char *class_name, const char *method, const char *descriptor);

/* The path in a `file:` or `jar:` URL, without its escapes. */
char *jvm_location_path(const char *url_path);

/* `com/shop/Cart.java`, or NULL if the class file names no source. */
char *jvm_source_path(const char *package, const char *file);
