// The rules of Diam for 2, 3 and 4 players. Listing and playing moves never allocates, so copy
// positions freely.
//
// Cells a to h are 0 to 7, and levels are 1 to 4. A colour is its letter: team 0 owns 'O' and 'R',
// team 1 owns 'M' and 'B'. A position has no past, so it knows nothing of draws.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace diam {

constexpr int CELLS = 8;
constexpr int MAX_HEIGHT = 4;
constexpr int PIECES_PER_COLOUR = 4;

constexpr int team_of(char colour) { return colour == 'M' || colour == 'B'; }

struct Move {
    enum class Kind : std::uint8_t { Pass, Place, Shift };

    Kind kind;
    char colour;        // of the piece that is placed
    std::uint8_t from;  // the cell that a shift leaves
    std::uint8_t level; // of the lowest piece that is shifted
    std::uint8_t to;    // the cell that gains pieces

    static Move pass();
    static Move place(char colour, int to);
    static Move shift(int from, int level, int to);

    // Reads "O@c", "c2d" or "pass". Throws std::invalid_argument.
    static Move parse(std::string_view text);
    std::string text() const;
};

bool operator==(Move a, Move b);
bool operator!=(Move a, Move b);
std::ostream &operator<<(std::ostream &out, Move move);

// Like a std::vector, with room for the moves of any position.
class MoveList {
public:
    void push_back(Move move) { moves_.at(size_++) = move; }
    std::size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }
    Move &operator[](std::size_t index) { return moves_[index]; }
    Move operator[](std::size_t index) const { return moves_[index]; }
    Move *begin() { return moves_.data(); }
    Move *end() { return begin() + size_; }
    const Move *begin() const { return moves_.data(); }
    const Move *end() const { return begin() + size_; }

private:
    std::array<Move, 32> moves_; // two colours onto eight cells, and eight pieces in two directions
    std::size_t size_ = 0;
};

class Position {
public:
    // The empty board, for two players.
    Position() = default;

    // From eight stacks such as "OM" and "". Throws std::invalid_argument.
    Position(const std::vector<std::string> &stacks, int players, int ply);

    // Sorted by their text: none once a team has won, and only a pass for a stuck seat.
    MoveList legal_moves() const;

    // The position after a move. For speed, it does not check that the move is legal.
    [[nodiscard]] Position play(Move move) const;

    // The team that owns a diam, if there is one.
    std::optional<int> winner() const {
        return winner_ < 0 ? std::nullopt : std::optional<int>(winner_);
    }

    // The colours on a cell, bottom first. The view lasts as long as this position.
    std::string_view stack(int cell) const { return {stacks_[cell].data(), heights_[cell]}; }

    // How many pieces of a colour are still to be placed.
    int reserve(char colour) const;

    int players() const { return players_; }
    int ply() const { return ply_; }      // how many moves have been played
    int team() const { return ply_ % 2; } // to move
    int seat() const;                     // to move

    std::string board_text() const; // "OM/-/R/-/-/-/B/-"

    // Equal, with equal hashes, if the board and the place in the turn order are the same.
    bool operator==(const Position &other) const;
    bool operator!=(const Position &other) const { return !(*this == other); }
    std::size_t hash() const;

private:
    void place(char colour, int cell);
    void add_shifts(MoveList &moves, int from, int level) const;
    int diam_level(int cell) const;
    int phase() const { return ply_ % (players_ == 2 ? 2 : 4); }

    std::array<std::array<char, MAX_HEIGHT>, CELLS> stacks_{}; // '\0' where there is no piece
    std::array<std::uint8_t, CELLS> heights_{};
    std::array<std::uint8_t, 4> placed_{}; // by colour
    int players_ = 2;
    int ply_ = 0;
    int winner_ = -1;
};

// Prints "OM/-/R/-/-/-/B/- 2 4": board, players and ply.
std::ostream &operator<<(std::ostream &out, const Position &position);

} // namespace diam

// Lets a position be the key of a std::unordered_map.
template <> struct std::hash<diam::Position> {
    std::size_t operator()(const diam::Position &position) const { return position.hash(); }
};
