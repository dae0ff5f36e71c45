// Talks to the arena: one JSON object to a line, on stdin and stdout. You need not edit this file.
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <system_error>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

#include "json.hpp"
#include "strategy.hpp"

namespace {

constexpr int PROTOCOL = 1;

// The arena suspends and continues the bot, which may interrupt any blocking call.
template <typename Call> std::size_t retry(Call call) {
    while (true) {
        if (auto bytes = call(); bytes >= 0) {
            return std::size_t(bytes);
        }
        if (errno != EINTR) {
            throw std::system_error(errno, std::generic_category(), "cannot reach the arena");
        }
    }
}

// Keeps the real stdout for the protocol, and points everyone else's at the log, so that no print
// can be taken for a message.
class Arena {
public:
    Arena() : output_(dup(1)) {
        dup2(2, 1);
        // Unbuffered, so that a print reaches the log even if the bot then crashes or is killed.
        std::setvbuf(stdout, nullptr, _IONBF, 0);
    }

    void send(std::string line) const {
        line += '\n';
        while (!line.empty()) {
            line.erase(0,
                       retry([&] { return write(output_, line.data(), unsigned(line.size())); }));
        }
    }

    // The next line, or nothing if the arena has gone.
    std::optional<std::string> receive() {
        std::size_t end;
        while ((end = unread_.find('\n')) == std::string::npos) {
            char chunk[4096];
            std::size_t bytes = retry([&] { return read(0, chunk, sizeof chunk); });
            if (bytes == 0) {
                return std::nullopt;
            }
            unread_.append(chunk, bytes);
        }
        std::string line = unread_.substr(0, end);
        unread_.erase(0, end + 1);
        return line;
    }

private:
    int output_;
    std::string unread_;
};

// A global of the first file in the build, so that it precedes any global of the strategy's.
Arena arena;

std::vector<diam::Move> read_moves(const json::Value &texts) {
    std::vector<diam::Move> moves;
    for (const json::Value &text : texts.array()) {
        moves.push_back(diam::Move::parse(text.string()));
    }
    return moves;
}

diam::Position read_position(const json::Value &request) {
    std::vector<std::string> stacks;
    for (const json::Value &stack : request["board"].array()) {
        stacks.push_back(stack.string());
    }
    return {stacks, request["players"].integer(), request["ply"].integer()};
}

std::optional<int> read_optional(const json::Value &value) {
    return value.is_null() ? std::nullopt : std::optional(value.integer());
}

std::string field(const std::string &key, std::string_view text) {
    return ",\"" + key + "\":" + json::quote(text);
}

std::string field(const std::string &key, int number) {
    return ",\"" + key + "\":" + std::to_string(number);
}

std::string message(std::string_view type, const std::string &fields) {
    return "{\"type\":" + json::quote(type) + fields + "}";
}

std::string answer_turn(const json::Value &request, std::mt19937 &random) {
    diam::Turn turn(random);
    turn.position = read_position(request);
    turn.legal_moves = read_moves(request["legal_moves"]);
    turn.history = read_moves(request["history"]);
    turn.seat = request["seat"].integer();
    turn.team = request["team"].integer();
    turn.max_plies = request["max_plies"].integer();
    turn.time_ms = request["time_ms"].integer();
    turn.clock_ms = read_optional(request["clock_ms"]);
    turn.increment_ms = read_optional(request["increment_ms"]);

    diam::Move move = choose_move(turn);

    std::string info = turn.info.empty() ? "" : field("info", turn.kept_info());
    return message("move",
                   field("id", request["id"].integer()) + field("move", move.text()) + info);
}

void converse(const std::string &token) {
    std::mt19937 random;
    arena.send(message("hello", field("protocol", PROTOCOL) + field("token", token)));
    while (auto line = arena.receive()) {
        json::Value request = json::parse(*line);
        std::string type = request["type"].string();
        if (type == "quit") {
            if (!request["detail"].is_null()) {
                std::cerr << "The arena says: " << request["detail"].string() << '\n';
            }
            return;
        }
        if (type == "start") {
            auto seed = unsigned(request["seed"].integer());
            random.seed(seed);
            std::srand(seed);
        }
        arena.send(type == "turn" ? answer_turn(request, random)
                                  : message("ok", field("id", request["id"].integer())));
    }
}

} // namespace

int main() {
    const char *token = std::getenv("DIAM_TOKEN");
    if (!token) {
        std::cerr << "This is a Diam bot: the arena starts it, and sets DIAM_TOKEN.\n"
                     "To try it, run this in its folder: diam-arena check .\n";
        return 2;
    }
    try {
        converse(token);
    } catch (const std::exception &error) {
        std::cerr << "The bot stopped on an exception: " << error.what() << '\n';
        return EXIT_FAILURE;
    }
}
