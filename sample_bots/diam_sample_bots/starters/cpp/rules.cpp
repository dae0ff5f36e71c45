#include "rules.hpp"

#include <algorithm>
#include <ostream>
#include <stdexcept>

namespace diam {
namespace {

// By the number of players less two, then by ply % 4. Colours are in the order that moves sort in.
constexpr int SEATS[3][4] = {{0, 1, 0, 1}, {0, 1, 0, 2}, {0, 2, 1, 3}};
constexpr std::string_view COLOURS[3][4] = {
    {"OR", "BM", "OR", "BM"}, {"OR", "M", "OR", "B"}, {"O", "M", "R", "B"}};

bool is_colour(char c) { return c == 'O' || c == 'R' || c == 'M' || c == 'B'; }

bool is_cell(char c) { return c >= 'a' && c < 'a' + CELLS; }

int colour_index(char c) { return c == 'O' ? 0 : c == 'R' ? 1 : c == 'M' ? 2 : 3; }

} // namespace

Move Move::pass() { return {Kind::Pass, '\0', 0, 0, 0}; }

Move Move::place(char colour, int to) { return {Kind::Place, colour, 0, 0, std::uint8_t(to)}; }

Move Move::shift(int from, int level, int to) {
    return {Kind::Shift, '\0', std::uint8_t(from), std::uint8_t(level), std::uint8_t(to)};
}

Move Move::parse(std::string_view text) {
    if (text == "pass") {
        return pass();
    }
    if (text.size() == 3 && is_cell(text[2])) {
        if (is_colour(text[0]) && text[1] == '@') {
            return place(text[0], text[2] - 'a');
        }
        if (is_cell(text[0]) && text[1] >= '1' && text[1] <= '0' + MAX_HEIGHT) {
            return shift(text[0] - 'a', text[1] - '0', text[2] - 'a');
        }
    }
    throw std::invalid_argument("\"" + std::string(text) + "\" is not a move like O@c or c2d");
}

std::string Move::text() const {
    switch (kind) {
    case Kind::Place:
        return {colour, '@', char('a' + to)};
    case Kind::Shift:
        return {char('a' + from), char('0' + level), char('a' + to)};
    default:
        return "pass";
    }
}

bool operator==(Move a, Move b) {
    return a.kind == b.kind && a.colour == b.colour && a.from == b.from && a.level == b.level &&
           a.to == b.to;
}

bool operator!=(Move a, Move b) { return !(a == b); }

std::ostream &operator<<(std::ostream &out, Move move) { return out << move.text(); }

Position::Position(const std::vector<std::string> &stacks, int players, int ply)
    : players_(players), ply_(ply) {
    if (stacks.size() != CELLS || players < 2 || players > 4 || ply < 0) {
        throw std::invalid_argument("a position has 8 stacks, 2 to 4 players and a ply from 0");
    }
    for (int cell = 0; cell < CELLS; cell++) {
        for (char colour : stacks[cell]) {
            if (!is_colour(colour) || reserve(colour) == 0 || heights_[cell] == MAX_HEIGHT) {
                throw std::invalid_argument("the stack \"" + stacks[cell] + "\" is impossible");
            }
            place(colour, cell);
        }
    }
    int highest = 0;
    for (int cell = 0; cell < CELLS / 2; cell++) {
        if (int level = diam_level(cell); level > highest) {
            highest = level;
            winner_ = team_of(stacks_[cell][level - 1]);
        }
    }
}

MoveList Position::legal_moves() const {
    MoveList moves;
    if (winner()) {
        return moves;
    }
    for (char colour : COLOURS[players_ - 2][ply_ % 4]) {
        if (reserve(colour) == 0) {
            continue;
        }
        for (int to = 0; to < CELLS; to++) {
            if (heights_[to] < MAX_HEIGHT) {
                moves.push_back(Move::place(colour, to));
            }
        }
    }
    for (int from = 0; from < CELLS; from++) {
        for (int level = 1; level <= heights_[from]; level++) {
            if (team_of(stacks_[from][level - 1]) == team()) {
                add_shifts(moves, from, level);
            }
        }
    }
    if (moves.empty()) {
        moves.push_back(Move::pass());
    }
    return moves;
}

void Position::add_shifts(MoveList &moves, int from, int level) const {
    int left = (from + CELLS - 1) % CELLS, right = (from + 1) % CELLS;
    int carried = heights_[from] - level + 1;
    for (int to : {std::min(left, right), std::max(left, right)}) {
        if (heights_[to] + carried <= MAX_HEIGHT) {
            moves.push_back(Move::shift(from, level, to));
        }
    }
}

Position Position::play(Move move) const {
    Position after = *this;
    after.ply_++;
    if (move.kind == Move::Kind::Pass) {
        return after;
    }
    if (move.kind == Move::Kind::Place) {
        after.place(move.colour, move.to);
    } else {
        for (int i = move.level - 1; i < heights_[move.from]; i++) {
            after.stacks_[move.to][after.heights_[move.to]++] = stacks_[move.from][i];
            after.stacks_[move.from][i] = '\0';
        }
        after.heights_[move.from] = std::uint8_t(move.level - 1);
    }
    // Only the target gained pieces, so only it can be part of a new diam.
    if (int level = after.diam_level(move.to); level > 0) {
        after.winner_ = team_of(after.stacks_[move.to][level - 1]);
    }
    return after;
}

void Position::place(char colour, int cell) {
    stacks_[cell][heights_[cell]++] = colour;
    placed_[colour_index(colour)]++;
}

// The level of the highest diam between a cell and the one it faces, or 0.
int Position::diam_level(int cell) const {
    int facing = (cell + CELLS / 2) % CELLS;
    for (int level = heights_[cell]; level >= 2; level--) {
        if (stacks_[cell][level - 1] == stacks_[facing][level - 1]) {
            return level;
        }
    }
    return 0;
}

int Position::reserve(char colour) const {
    return PIECES_PER_COLOUR - placed_[colour_index(colour)];
}

int Position::seat() const { return SEATS[players_ - 2][ply_ % 4]; }

std::string Position::board_text() const {
    std::string text;
    for (int cell = 0; cell < CELLS; cell++) {
        text += cell > 0 ? "/" : "";
        text += stack(cell).empty() ? "-" : stack(cell);
    }
    return text;
}

bool Position::operator==(const Position &other) const {
    return stacks_ == other.stacks_ && players_ == other.players_ && phase() == other.phase();
}

std::size_t Position::hash() const {
    std::string_view bytes(reinterpret_cast<const char *>(&stacks_), sizeof stacks_);
    return std::hash<std::string_view>()(bytes) + std::size_t(phase());
}

std::ostream &operator<<(std::ostream &out, const Position &position) {
    return out << position.board_text() << ' ' << position.players() << ' ' << position.ply();
}

} // namespace diam
