// Answers questions about positions from the starter's rules; see test_starter_rules.py.
#include <iostream>
#include <sstream>

#include "rules.hpp"

static diam::Position read_position(const std::string &board, int players, int ply) {
    std::vector<std::string> stacks;
    std::istringstream cells(board);
    for (std::string stack; std::getline(cells, stack, '/');) {
        stacks.push_back(stack == "-" ? "" : stack);
    }
    return {stacks, players, ply};
}

// The reserves are not printed, and only a second move would use them.
static bool is_consistent(const diam::Position &played) {
    auto fresh = read_position(played.board_text(), played.players(), played.ply());
    for (char colour : {'O', 'R', 'M', 'B'}) {
        if (fresh.reserve(colour) != played.reserve(colour)) {
            return false;
        }
    }
    return fresh == played && fresh.hash() == played.hash();
}

static std::string winner_text(const diam::Position &position) {
    return position.winner() ? std::to_string(*position.winner()) : "-";
}

int main() {
    std::string board;
    for (int players, ply; std::cin >> board >> players >> ply;) {
        diam::Position position = read_position(board, players, ply);
        std::cout << winner_text(position);
        for (diam::Move move : position.legal_moves()) {
            diam::Position after = position.play(diam::Move::parse(move.text()));
            if (!is_consistent(after) || after == position || after.ply() != ply + 1) {
                std::cerr << position << " is inconsistent after " << move << '\n';
                return 1;
            }
            std::cout << ' ' << move << '=' << after.board_text() << ':' << winner_text(after);
        }
        std::cout << '\n';
    }
}
