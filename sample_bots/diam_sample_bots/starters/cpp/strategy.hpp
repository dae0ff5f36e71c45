// What the strategy is given, and what it must give back.
#pragma once

#include <chrono>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "rules.hpp"

namespace diam {

struct Turn {
    explicit Turn(std::mt19937 &generator) : random(generator) {}

    Position position;
    std::vector<Move> legal_moves; // sorted, and never empty
    std::vector<Move> history;     // every move from the empty board
    int seat = 0;
    int team = 0;
    int max_plies = 0;
    int time_ms = 0;                 // the most that this move may take
    std::optional<int> clock_ms;     // what is left on the game clock, if there is one
    std::optional<int> increment_ms; // what the game clock gains after each move
    std::mt19937 &random;            // seeded by the arena for each game
    std::string info; // set it, in UTF-8, to keep a text with this move in the replay
    std::chrono::steady_clock::time_point received = std::chrono::steady_clock::now();

    // Milliseconds until this move is late. Keep some in hand for the reply to travel.
    double time_left_ms() const {
        auto used = std::chrono::steady_clock::now() - received;
        return time_ms - std::chrono::duration<double, std::milli>(used).count();
    }

    // What the arena keeps of `info`: 1,000 bytes at most, cut between characters.
    std::string kept_info() const {
        std::size_t end = 1000;
        while (end > 0 && end < info.size() && (info[end] & 0xc0) == 0x80) {
            end--;
        }
        return info.substr(0, end);
    }
};

} // namespace diam

// Yours to write, in strategy.cpp. Returns one of turn.legal_moves.
diam::Move choose_move(diam::Turn &turn);
