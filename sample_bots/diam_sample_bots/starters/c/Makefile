# Every .c file in this folder is part of the bot.
CFLAGS = -O2 -g -Wall -Wextra -Wpedantic

# Version 6 of msgpack-c changed its name.
MSGPACK := $(shell pkg-config --exists msgpack-c && echo msgpack-c || echo msgpack)
INCLUDES := $(shell pkg-config --cflags libzmq $(MSGPACK))
LIBRARIES := $(shell pkg-config --libs libzmq $(MSGPACK)) -lm -pthread

bot: $(wildcard *.c *.h) Makefile
	$(CC) -std=gnu17 $(CPPFLAGS) $(CFLAGS) $(INCLUDES) $(LDFLAGS) -o $@ $(filter %.c,$^) $(LIBRARIES)

.PHONY: clean
clean:
	$(RM) bot bot.exe
