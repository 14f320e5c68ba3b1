# Work for make, the compiler, the assembler and the linker: many short processes at once.

OBJECTS := $(patsubst $(SOURCES)/base/%.c,%.o,$(wildcard $(SOURCES)/base/*.c))

base.so: $(OBJECTS)
	/usr/bin/gcc -shared $^ -o $@

%.o: $(SOURCES)/base/%.c
	/usr/bin/gcc -O2 -g -fPIC -D_GNU_SOURCE -I$(SOURCES) -c $< -o $@
