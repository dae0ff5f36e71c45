# Every .cpp file in this folder is part of the bot.
CXX = c++
CXXFLAGS = -O2 -Wall -Wextra -Wpedantic

# Compilers do not look where Homebrew installs on Apple silicon.
HOMEBREW := $(wildcard /opt/homebrew)
INCLUDES := $(HOMEBREW:%=-isystem %/include)
LIBRARIES := $(HOMEBREW:%=-L%/lib) -lzmq -pthread

bot: $(patsubst %.cpp,%.o,$(wildcard *.cpp))
	$(CXX) $(CXXFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

%.o: %.cpp $(wildcard *.hpp *.h) Makefile
	$(CXX) -std=c++17 $(CPPFLAGS) $(CXXFLAGS) $(INCLUDES) -c -o $@ $<

.PHONY: clean
clean:
	$(RM) bot bot.exe *.o
