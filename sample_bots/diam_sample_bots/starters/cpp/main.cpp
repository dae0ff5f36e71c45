// Talks to the arena: msgpack maps over a ZeroMQ REQ socket. You need not edit this file.
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <stdexcept>

#define MSGPACK_NO_BOOST
#include <msgpack.hpp>
#include <zmq.hpp>

#include "strategy.hpp"

namespace {

constexpr int PROTOCOL = 1;

using Strings = std::vector<std::string>;

class Request {
public:
    explicit Request(const zmq::message_t &frame)
        : message_(msgpack::unpack(frame.data<char>(), frame.size())) {
        if (message_->type != msgpack::type::MAP) {
            throw std::runtime_error("the arena's message is not a msgpack map");
        }
    }

    // An absent field reads as nil, which only a std::optional accepts.
    template <typename T> T get(const std::string &key) const {
        try {
            return find(key).as<T>();
        } catch (const msgpack::type_error &) {
            throw std::runtime_error("the arena's message has a missing or unreadable " + key);
        }
    }

private:
    msgpack::object find(std::string_view key) const {
        for (const msgpack::object_kv &field : message_->via.map) {
            if (field.key.type == msgpack::type::STR && field.key.as<std::string_view>() == key) {
                return field.val;
            }
        }
        return {};
    }

    msgpack::object_handle message_;
};

// Packs a map from keys and values in turn.
template <typename... Items> msgpack::sbuffer pack_map(const Items &...items) {
    msgpack::sbuffer buffer;
    msgpack::packer<msgpack::sbuffer> packer(buffer);
    packer.pack_map(sizeof...(items) / 2);
    (packer.pack(items), ...);
    return buffer;
}

// The arena suspends and continues the bot, which may interrupt any blocking call.
template <typename Call> void retry(Call call) {
    while (true) {
        try {
            if (call()) {
                return;
            }
        } catch (const zmq::error_t &error) {
            if (error.num() != EINTR) {
                throw;
            }
        }
    }
}

Request ask(zmq::socket_t &arena, const msgpack::sbuffer &message) {
    zmq::const_buffer bytes(message.data(), message.size());
    zmq::message_t frame;
    retry([&] { return arena.send(bytes, zmq::send_flags::none); });
    retry([&] { return arena.recv(frame, zmq::recv_flags::none); });
    return Request(frame);
}

std::vector<diam::Move> read_moves(const Request &request, const std::string &key) {
    std::vector<diam::Move> moves;
    for (const std::string &text : request.get<Strings>(key)) {
        moves.push_back(diam::Move::parse(text));
    }
    return moves;
}

msgpack::sbuffer answer_turn(const Request &request, std::mt19937 &random) {
    diam::Turn turn(random);
    turn.position = diam::Position(request.get<Strings>("board"), request.get<int>("players"),
                                   request.get<int>("ply"));
    turn.legal_moves = read_moves(request, "legal_moves");
    turn.history = read_moves(request, "history");
    turn.seat = request.get<int>("seat");
    turn.team = request.get<int>("team");
    turn.max_plies = request.get<int>("max_plies");
    turn.time_ms = request.get<int>("time_ms");
    turn.clock_ms = request.get<std::optional<int>>("clock_ms");
    turn.increment_ms = request.get<std::optional<int>>("increment_ms");

    diam::Move move = choose_move(turn);

    auto info = turn.info.empty() ? std::nullopt : std::optional(turn.kept_info());
    return pack_map("type", "move", "id", request.get<int>("id"), "move", move.text(), "info",
                    info);
}

void converse(const std::string &endpoint, const std::string &token) {
    zmq::context_t context;
    zmq::socket_t arena(context, zmq::socket_type::req);
    arena.set(zmq::sockopt::linger, 0);
    arena.connect(endpoint);

    std::mt19937 random;
    msgpack::sbuffer message = pack_map("type", "hello", "protocol", PROTOCOL, "token", token);
    while (true) {
        Request request = ask(arena, message);
        auto type = request.get<std::string>("type");
        if (type == "quit") {
            if (auto detail = request.get<std::optional<std::string>>("detail")) {
                std::cerr << "The arena says: " << *detail << '\n';
            }
            return;
        }
        if (type == "start") {
            auto seed = request.get<unsigned>("seed");
            random.seed(seed);
            std::srand(seed);
        }
        message = type == "turn" ? answer_turn(request, random)
                                 : pack_map("type", "ok", "id", request.get<int>("id"));
    }
}

} // namespace

int main() {
    // Unbuffered, so that a print reaches the log even if the bot then crashes or is killed.
    std::setvbuf(stdout, nullptr, _IONBF, 0);

    const char *endpoint = std::getenv("DIAM_ENDPOINT"), *token = std::getenv("DIAM_TOKEN");
    if (!endpoint || !token) {
        std::cerr << "This is a Diam bot: the arena starts it, and sets DIAM_ENDPOINT and "
                     "DIAM_TOKEN.\nTo try it, run this in its folder: diam-arena check .\n";
        return 2;
    }
    try {
        converse(endpoint, token);
    } catch (const std::exception &error) {
        std::cerr << "The bot stopped on an exception: " << error.what() << '\n';
        return EXIT_FAILURE;
    }
}
