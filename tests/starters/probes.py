"""Edits that make a starter's strategy tell what it was given.

Each prints "thinking", and sets an overlong `info`. Its first line is the seat, the ply limit, the move's
time, the history's length and last move, the clock plus the increment or -1, and whether time is left.
Where a starter has a memory, the second line counts the game's turns, and with 1 ms it resigns.
"""

from diam_arena.bots.starters import STRATEGY_FILES

# A signal every millisecond interrupts the wire code's blocking calls.
INTERRUPTER = """
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
static void ignore(int number) { (void)number; }
__attribute__((constructor)) static void interrupt_often(void) {
    static struct sigaction action;
    action.sa_handler = ignore;
    sigaction(SIGALRM, &action, NULL);
    struct itimerval often = {{0, 1000}, {0, 1000}};
    setitimer(ITIMER_REAL, &often, NULL);
}
"""
C = r"""
#include <string.h>
Move choose_move(Turn *t) {
    printf("thinking");
    snprintf(t->info, sizeof t->info, "%d %d %d %d %s %d %s\n", t->seat, t->max_plies, t->time_ms,
        t->history_count, move_text(t->history[t->history_count - 1]).text,
        t->clock_ms < 0 ? -1 : t->clock_ms + t->increment_ms, time_left_ms(t) > 0 ? "true" : "false");
    for (int i = 0; i < 400; i++) strcat(t->info, "€");
    return original(t);
}
"""
CPP = r"""
#include <iostream>
#include <sstream>
static const bool announced = bool(std::cout << "loading" << std::endl);
diam::Move choose_move(diam::Turn &t) {
    printf("think");
    std::cout << "ing";
    std::ostringstream info;
    info << t.seat << ' ' << t.max_plies << ' ' << t.time_ms << ' ' << t.history.size() << ' '
         << t.history.back().text() << ' ' << (t.clock_ms ? *t.clock_ms + *t.increment_ms : -1) << ' '
         << std::boolalpha << (t.time_left_ms() > 0) << '\n';
    for (int i = 0; i < 30000; i++) info << "€";
    t.info = info.str();
    return original(t);
}
"""
GO = """
func chooseMove(t *Turn) Move {
    fmt.Println("thinking")
    t.Memory.turns++
    clock := -1
    if t.ClockMs != nil { clock = *t.ClockMs + *t.IncrementMs }
    t.Info = fmt.Sprintln(t.Seat, t.MaxPlies, t.TimeMs, len(t.History), t.History[len(t.History)-1], clock,
        t.TimeLeft() > 0) + fmt.Sprintln(t.Memory.turns) + strings.Repeat("€", 30000)
    t.Resign = t.TimeMs == 1
    return original(t)
}
"""
RUST = r"""
pub fn choose_move(t: &mut Turn) -> Move {
    println!("thinking");
    t.memory.turns += 1;
    let clock = t.clock_ms.map_or(-1, |ms| (ms + t.increment_ms.unwrap()) as i64);
    t.info = Some(format!("{} {} {} {} {} {clock} {}\n{}\n{}", t.seat, t.max_plies, t.time_ms,
        t.history.len(), t.history.last().unwrap(), !t.time_left().is_zero(), t.memory.turns,
        "€".repeat(30000)));
    t.resign = t.time_ms == 1;
    original(t)
}
"""
JAVA = r"""
final class Strategy {
  private int turns;
  String choose(Turn t) {
    System.out.println("thinking");
    int clock = t.clockMs().isPresent() ? t.clockMs().getAsInt() + t.incrementMs().getAsInt() : -1;
    t.info().append(String.format("%d %d %d %d %s %d %b\n%d\n%s", t.seat(), t.maxPlies(), t.timeMs(),
        t.history().size(), t.history().get(t.history().size() - 1), clock, t.timeLeftMs() > 0, ++turns,
        "€".repeat(30000)));
    return t.timeMs() == 1 ? Turn.RESIGN : new Original().choose(t);
  }
}
"""
JAVASCRIPT = r"""
export function choose(t) {
  console.log("thinking");
  t.memory.turns = (t.memory.turns ?? 0) + 1;
  const clock = t.clockMs === null ? -1 : t.clockMs + t.incrementMs;
  const seen = [t.seat, t.maxPlies, t.timeMs, t.history.length, t.history.at(-1), clock, t.timeLeftMs() > 0];
  t.info = `${seen.join(" ")}\n${t.memory.turns}\n${"€".repeat(30000)}`;
  return t.timeMs === 1 ? "resign" : original(t);
}
"""
RUBY = r"""
def choose(t)
  puts 'thinking'
  t.memory[:turns] = t.memory.fetch(:turns, 0) + 1
  clock = t.clock_ms ? t.clock_ms + t.increment_ms : -1
  seen = [t.seat, t.max_plies, t.time_ms, t.history.size, t.history.last, clock, t.time_left_ms > 0]
  t.info = "#{seen.join(' ')}\n#{t.memory[:turns]}\n#{'€' * 30_000}"
  t.time_ms == 1 ? 'resign' : original(t)
end
"""
GO_EDITS = {
    "func chooseMove": "func original",
    "struct{}": "struct{ turns int }",
    "package main": 'package main\nimport ("fmt"; "strings")',
}
PROBES = {
    "c": ({"choose_move": "original"}, INTERRUPTER + C),
    "cpp": ({"choose_move": "original"}, INTERRUPTER + CPP),
    "cpp_stdio": ({"choose_move": "original"}, INTERRUPTER + CPP),
    "go": (GO_EDITS, GO),
    "rust": ({"fn choose_move": "fn original", "Memory {}": "Memory { turns: u32 }"}, RUST),
    "java": ({"class Strategy": "class Original"}, JAVA),
    "javascript": ({"export function choose": "function original"}, JAVASCRIPT),
    "ruby": ({"def choose": "def original"}, RUBY),
}
WITH_MEMORY = ("go", "rust", "java", "javascript", "ruby")


def strategy_of(folder, starter):
    return folder / STRATEGY_FILES[starter.removesuffix("_stdio")]


def probed(source, starter):
    edits, probe = PROBES[starter]
    for old, new in edits.items():
        assert old in source
        source = source.replace(old, new)
    return source + probe


# Code to put before a line of the strategy. It keeps 60 to 140 MB alive, and replaces that several times.
CHURN = {
    "java": (
        "    List<String> moves =",
        "var live = new byte[60_000][]; for (int i = 0; i < 400_000; i++) live[i % 60_000] = new byte[1000];",
    ),
    "javascript": (
        "  const { position",
        "const live = []; for (let i = 0; i < 500e3; i++) live[i % 100e3] = new Array(120).fill(i);",
    ),
    "go": (
        "\tfor _, move",
        "live := make([][]byte, 140e3); "
        "for i := range 600_000 { live[i%140e3] = append(make([]byte, 0, 1000), 1) }",
    ),
    "ruby": ("  win = ", "live = []; 500_000.times { |i| live[i % 100_000] = 'x' * 980 }"),
}
