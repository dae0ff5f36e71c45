#include "rules.h"

#include <string.h>

// By the number of players less two, then by ply % 4. Colours are in the order that moves sort in.
static const int SEATS[3][4] = {{0, 1, 0, 1}, {0, 1, 0, 2}, {0, 2, 1, 3}};
static const char COLOURS[3][4][3] = {
    {"OR", "BM", "OR", "BM"}, {"OR", "M", "OR", "B"}, {"O", "M", "R", "B"}};

static bool is_colour(char c) { return c == 'O' || c == 'R' || c == 'M' || c == 'B'; }

static bool is_cell(char c) { return c >= 'a' && c < 'a' + CELLS; }

static int colour_index(char c) { return c == 'O' ? 0 : c == 'R' ? 1 : c == 'M' ? 2 : 3; }

int colour_team(char colour) { return colour == 'M' || colour == 'B'; }

// The level of the highest diam between a cell and the one it faces, or 0.
static int diam_level(const Position *position, int cell) {
    const char *here = position->stacks[cell];
    const char *facing = position->stacks[(cell + CELLS / 2) % CELLS];
    for (int level = position->heights[cell]; level >= 2; level--) {
        if (here[level - 1] == facing[level - 1]) {
            return level;
        }
    }
    return 0;
}

bool position_init(Position *position, const char *const stacks[CELLS], int players, int ply) {
    if (players < 2 || players > 4 || ply < 0) {
        return false;
    }
    *position = (Position){.players = players, .ply = ply, .winner = NO_WINNER};
    memset(position->reserves, PIECES_PER_COLOUR, sizeof position->reserves);
    for (int cell = 0; cell < CELLS; cell++) {
        for (const char *piece = stacks[cell]; *piece; piece++) {
            if (!is_colour(*piece) || position_reserve(position, *piece) == 0 ||
                position->heights[cell] == MAX_HEIGHT) {
                return false;
            }
            position->reserves[colour_index(*piece)]--;
            position->stacks[cell][position->heights[cell]++] = *piece;
        }
    }
    int highest = 0;
    for (int cell = 0; cell < CELLS / 2; cell++) {
        int level = diam_level(position, cell);
        if (level > highest) {
            highest = level;
            position->winner = colour_team(position->stacks[cell][level - 1]);
        }
    }
    return true;
}

int position_team(const Position *position) { return position->ply % 2; }

int position_seat(const Position *position) {
    return SEATS[position->players - 2][position->ply % 4];
}

int position_reserve(const Position *position, char colour) {
    return position->reserves[colour_index(colour)];
}

static void add_placings(MoveList *list, const Position *position, char colour) {
    for (int to = 0; to < CELLS; to++) {
        if (position->heights[to] < MAX_HEIGHT) {
            list->moves[list->count++] = (Move){.kind = MOVE_PLACE, .colour = colour, .to = to};
        }
    }
}

static void add_shifts(MoveList *list, const Position *position, int from, int level) {
    int left = (from + CELLS - 1) % CELLS, right = (from + 1) % CELLS;
    int neighbours[2] = {left < right ? left : right, left < right ? right : left};
    int carried = position->heights[from] - level + 1;
    for (int i = 0; i < 2; i++) {
        if (position->heights[neighbours[i]] + carried <= MAX_HEIGHT) {
            list->moves[list->count++] =
                (Move){.kind = MOVE_SHIFT, .from = from, .level = level, .to = neighbours[i]};
        }
    }
}

MoveList position_legal_moves(const Position *position) {
    MoveList list;
    list.count = 0;
    if (position->winner != NO_WINNER) {
        return list;
    }
    for (const char *own = COLOURS[position->players - 2][position->ply % 4]; *own; own++) {
        if (position_reserve(position, *own) > 0) {
            add_placings(&list, position, *own);
        }
    }
    for (int from = 0; from < CELLS; from++) {
        for (int level = 1; level <= position->heights[from]; level++) {
            if (colour_team(position->stacks[from][level - 1]) == position_team(position)) {
                add_shifts(&list, position, from, level);
            }
        }
    }
    if (list.count == 0) {
        list.moves[list.count++] = (Move){.kind = MOVE_PASS};
    }
    return list;
}

Position position_play(const Position *position, Move move) {
    Position after = *position;
    after.ply++;
    if (move.kind == MOVE_PASS) {
        return after;
    }
    char *target = after.stacks[move.to];
    if (move.kind == MOVE_PLACE) {
        after.reserves[colour_index(move.colour)]--;
        target[after.heights[move.to]++] = move.colour;
    } else {
        for (int i = move.level - 1; i < position->heights[move.from]; i++) {
            target[after.heights[move.to]++] = position->stacks[move.from][i];
            after.stacks[move.from][i] = '\0';
        }
        after.heights[move.from] = move.level - 1;
    }
    // Only the target gained pieces, so only it can be part of a new diam.
    int level = diam_level(&after, move.to);
    if (level > 0) {
        after.winner = colour_team(target[level - 1]);
    }
    return after;
}

Text board_text(const Position *position) {
    Text board = {""};
    for (int cell = 0; cell < CELLS; cell++) {
        strcat(board.text, cell > 0 ? "/" : "");
        strcat(board.text, position->heights[cell] > 0 ? position->stacks[cell] : "-");
    }
    return board;
}

Text move_text(Move move) {
    switch (move.kind) {
    case MOVE_PLACE:
        return (Text){{move.colour, '@', 'a' + move.to}};
    case MOVE_SHIFT:
        return (Text){{'a' + move.from, '0' + move.level, 'a' + move.to}};
    default:
        return (Text){"pass"};
    }
}

bool move_parse(Move *move, const char *text) {
    if (strcmp(text, "pass") == 0) {
        *move = (Move){.kind = MOVE_PASS};
        return true;
    }
    if (strlen(text) != 3 || !is_cell(text[2])) {
        return false;
    }
    if (is_colour(text[0]) && text[1] == '@') {
        *move = (Move){.kind = MOVE_PLACE, .colour = text[0], .to = text[2] - 'a'};
        return true;
    }
    if (is_cell(text[0]) && text[1] >= '1' && text[1] <= '0' + MAX_HEIGHT) {
        *move = (Move){
            .kind = MOVE_SHIFT, .from = text[0] - 'a', .level = text[1] - '0', .to = text[2] - 'a'};
        return true;
    }
    return false;
}

bool move_equal(Move a, Move b) {
    return a.kind == b.kind && a.colour == b.colour && a.from == b.from && a.level == b.level &&
           a.to == b.to;
}
