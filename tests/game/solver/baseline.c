/* An alpha-beta search with a transposition table: the solver's yardstick for speed, and a check on
 * its answers that shares no code with it.
 *
 * Each line of input is a position and a depth. Each line of output is the winner (-1 for none), the
 * plies to the diam, and the CPU seconds taken from an empty table.
 */
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { ENTRIES = 1 << 22, PLACE = -1, PASS = -2, NO_MOVE = 255 };

/* For a placing, `what` is the colour; for a shift, the number of pieces. */
typedef struct { int8_t from, to, what; } Move;
/* Bounds on the value: 1 if the team to move forces a diam within `depth`, -1 if the other does. */
typedef struct { uint64_t key; int8_t depth, low, high; uint8_t best; } Entry;

static Entry table[ENTRIES];
static uint64_t piece_keys[8][4][4], turn_keys[4];
static int stack[8][4], height[8], reserve[4], players;

static void put(int cell, int colour) { stack[cell][height[cell]++] = colour; }

static void shift(int from, int to, int pieces) {
    for (int level = height[from] - pieces; level < height[from]; level++) put(to, stack[from][level]);
    height[from] -= pieces;
}

static void play(Move move) {
    if (move.from == PLACE) put(move.to, move.what), reserve[move.what]--;
    else if (move.from != PASS) shift(move.from, move.to, move.what);
}

static void undo(Move move) {
    if (move.from == PLACE) height[move.to]--, reserve[move.what]++;
    else if (move.from != PASS) shift(move.to, move.from, move.what);
}

static int winner_at(int cell) {
    int far = cell ^ 4;
    for (int level = (height[cell] < height[far] ? height[cell] : height[far]) - 1; level > 0; level--)
        if (stack[cell][level] == stack[far][level]) return stack[cell][level] / 2;
    return -1;
}

static int list_moves(Move *moves, int ply) {
    int team = ply % 2, count = 0, alone = players == 2 || (players == 3 && team == 0);
    for (int colour = 2 * team; colour < 2 * team + 2; colour++)
        if (reserve[colour] && (alone || colour % 2 == ply / 2 % 2))
            for (int cell = 0; cell < 8; cell++)
                if (height[cell] < 4) moves[count++] = (Move){PLACE, cell, colour};
    for (int cell = 0; cell < 8; cell++)
        for (int level = 0; level < height[cell]; level++)
            if (stack[cell][level] / 2 == team)
                for (int step = 1; step < 8; step += 6)
                    if (height[(cell + step) % 8] + height[cell] - level <= 4)
                        moves[count++] = (Move){cell, (cell + step) % 8, height[cell] - level};
    if (!count) moves[count++] = (Move){PASS, 0, 0};
    return count;
}

static int wins_at_once(int ply) {
    Move moves[32];
    for (int index = list_moves(moves, ply), won; index--;) {
        play(moves[index]);
        won = winner_at(moves[index].to) == ply % 2;
        undo(moves[index]);
        if (won) return 1;
    }
    return 0;
}

/* How early to try a move: threats first, then by how many pieces face an empty level. */
static int promise(Move move, int ply) {
    play(move);
    int score = wins_at_once(ply + 1) ? -1000 : 100 * wins_at_once(ply);
    for (int cell = 0; cell < 8; cell++)
        for (int level = height[cell ^ 4] ? height[cell ^ 4] : 1; level < height[cell]; level++)
            score += stack[cell][level] / 2 == ply % 2 ? 1 : -1;
    undo(move);
    return score;
}

/* The least Zobrist key among the board's turns and reflections. */
static uint64_t board_key(void) {
    uint64_t keys[16] = {0}, least = UINT64_MAX;
    for (int cell = 0; cell < 8; cell++)
        for (int level = 0; level < height[cell]; level++)
            for (int turn = 0; turn < 8; turn++) {
                keys[turn] ^= piece_keys[(turn + cell) & 7][level][stack[cell][level]];
                keys[8 + turn] ^= piece_keys[(turn - cell) & 7][level][stack[cell][level]];
            }
    for (int index = 0; index < 16; index++) least = keys[index] < least ? keys[index] : least;
    return least;
}

static int search(int ply, int depth, int alpha, int beta) {
    uint64_t here = depth > 1 ? board_key() ^ turn_keys[ply % (players == 2 ? 2 : 4)] : 0;
    Entry *entry = &table[here % ENTRIES];
    int first = NO_MOVE;
    if (depth > 1 && entry->key == here) {
        /* A win holds for deeper searches, and the lack of one for shallower. */
        int low = (entry->low == 1 ? entry->depth <= depth : entry->depth >= depth) ? entry->low : -1;
        int high = (entry->high == -1 ? entry->depth <= depth : entry->depth >= depth) ? entry->high : 1;
        if (low >= beta || low == high) return low;
        if (high <= alpha) return high;
        first = entry->best;
    }
    Move moves[32];
    int count = list_moves(moves, ply), quiet = 0;
    for (int index = 0; index < count; index++) {
        play(moves[index]);
        int winner = winner_at(moves[index].to);
        undo(moves[index]);
        if (winner == ply % 2) return 1;
        if (winner < 0) moves[quiet++] = moves[index];
    }
    if (depth == 1 || !quiet) return quiet ? 0 : -1;

    int scores[32];
    for (int index = 0; index < quiet; index++)
        scores[index] = index == first ? INT_MAX : depth > 3 ? promise(moves[index], ply) : 0;
    int best = -1, best_index = 0;
    for (int turn = 0; turn < quiet && best < beta; turn++) {
        int index = 0;
        for (int rival = 1; rival < quiet; rival++)
            if (scores[rival] > scores[index]) index = rival;
        scores[index] = INT_MIN;
        play(moves[index]);
        int value = -search(ply + 1, depth - 1, -beta, -(best > alpha ? best : alpha));
        undo(moves[index]);
        if (value > best) best = value, best_index = index;
    }
    *entry = (Entry){here, depth, best > alpha ? best : -1, best < beta ? best : 1, best_index};
    return best;
}

static uint64_t next_key(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state ^ state >> 31) * 0x2545F4914F6CDD1Du ^ state >> 32;
}

int main(void) {
    for (int index = 0; index < 128; index++) piece_keys[index / 16][index / 4 % 4][index % 4] = next_key();
    for (int index = 0; index < 4; index++) turn_keys[index] = next_key();
    const char *colours = "ORMB";
    char board[64];
    int ply, depth;
    while (scanf("%63s %d %d %d", board, &players, &ply, &depth) == 4) {
        memset(table, 0, sizeof table);
        memset(height, 0, sizeof height);
        for (int colour = 0; colour < 4; colour++) reserve[colour] = 4;
        int cell = 0;
        for (char *letter = board; *letter; letter++)
            if (*letter == '/') cell++;
            else if (*letter != '-') play((Move){PLACE, cell, strchr(colours, *letter) - colours});
        clock_t began = clock();
        int value = 0, plies = 0;
        while (!value && plies < depth) value = search(ply, ++plies, -1, 1);
        double seconds = (double)(clock() - began) / CLOCKS_PER_SEC;
        printf("%d %d %f\n", value ? (ply + (value < 0)) % 2 : -1, plies, seconds);
    }
    return 0;
}
