// Talks to the arena: msgpack maps over a ZeroMQ REQ socket. You need not edit this file.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <msgpack.h>
#include <zmq.h>

#include "turn.h"

enum { PROTOCOL = 1 };

static _Noreturn void fail(const char *what, const char *detail) {
    fprintf(stderr, "%s: %s\n", what, detail);
    exit(EXIT_FAILURE);
}

static void require(bool valid, const char *key) {
    if (!valid) {
        fail("The arena's message has a missing or unreadable field", key);
    }
}

static bool equals(msgpack_object value, const char *text) {
    return value.type == MSGPACK_OBJECT_STR && value.via.str.size == strlen(text) &&
           memcmp(value.via.str.ptr, text, value.via.str.size) == 0;
}

// An absent field reads as nil.
static msgpack_object field(msgpack_object message, const char *key) {
    for (uint32_t i = 0; i < message.via.map.size; i++) {
        if (equals(message.via.map.ptr[i].key, key)) {
            return message.via.map.ptr[i].val;
        }
    }
    return (msgpack_object){.type = MSGPACK_OBJECT_NIL};
}

static int int_field(msgpack_object message, const char *key) {
    msgpack_object value = field(message, key);
    require(value.type == MSGPACK_OBJECT_POSITIVE_INTEGER && value.via.u64 <= INT32_MAX, key);
    return (int)value.via.u64;
}

static int clock_field(msgpack_object message, const char *key) {
    return field(message, key).type == MSGPACK_OBJECT_NIL ? NO_CLOCK : int_field(message, key);
}

static msgpack_object_array array_field(msgpack_object message, const char *key) {
    msgpack_object value = field(message, key);
    require(value.type == MSGPACK_OBJECT_ARRAY, key);
    return value.via.array;
}

// A copy that ends in '\0', which msgpack's strings do not.
static Text read_text(msgpack_object value, const char *key) {
    Text copy = {""};
    require(value.type == MSGPACK_OBJECT_STR && value.via.str.size < sizeof copy.text, key);
    if (value.via.str.size > 0) {
        memcpy(copy.text, value.via.str.ptr, value.via.str.size);
    }
    return copy;
}

static int read_moves(msgpack_object message, const char *key, Move *moves, uint32_t room) {
    msgpack_object_array texts = array_field(message, key);
    require(texts.size <= room, key);
    for (uint32_t i = 0; i < texts.size; i++) {
        require(move_parse(&moves[i], read_text(texts.ptr[i], key).text), key);
    }
    return (int)texts.size;
}

static Position read_position(msgpack_object message) {
    msgpack_object_array board = array_field(message, "board");
    require(board.size == CELLS, "board");
    Text copies[CELLS];
    const char *stacks[CELLS];
    for (int cell = 0; cell < CELLS; cell++) {
        copies[cell] = read_text(board.ptr[cell], "board");
        stacks[cell] = copies[cell].text;
    }
    Position position;
    int players = int_field(message, "players"), ply = int_field(message, "ply");
    require(position_init(&position, stacks, players, ply), "board");
    return position;
}

static void pack_text(msgpack_packer *out, const char *text) {
    msgpack_pack_str(out, strlen(text));
    msgpack_pack_str_body(out, text, strlen(text));
}

static void pack_text_field(msgpack_packer *out, const char *key, const char *text) {
    pack_text(out, key);
    pack_text(out, text);
}

// Starts a reply of so many fields, its type and id included.
static void pack_reply(msgpack_packer *out, int fields, const char *type, msgpack_object request) {
    msgpack_pack_map(out, fields);
    pack_text_field(out, "type", type);
    pack_text(out, "id");
    msgpack_pack_object(out, field(request, "id"));
}

static void pack_hello(msgpack_packer *out, const char *token) {
    msgpack_pack_map(out, 3);
    pack_text_field(out, "type", "hello");
    pack_text_field(out, "token", token);
    pack_text(out, "protocol");
    msgpack_pack_int(out, PROTOCOL);
}

// Cuts between characters, because half of one would be a protocol error.
static void cut_info(char *info) {
    int end = INFO_BYTES;
    while (end > 0 && (info[end] & 0xc0) == 0x80) {
        end--;
    }
    info[end] = '\0';
}

static void answer_turn(msgpack_packer *out, msgpack_object request, Random *random) {
    Turn turn = {
        .received_ms = now_ms(),
        .position = read_position(request),
        .seat = int_field(request, "seat"),
        .team = int_field(request, "team"),
        .max_plies = int_field(request, "max_plies"),
        .time_ms = int_field(request, "time_ms"),
        .clock_ms = clock_field(request, "clock_ms"),
        .increment_ms = clock_field(request, "increment_ms"),
        .random = random,
    };
    uint32_t plies = array_field(request, "history").size;
    Move *history = calloc((size_t)plies + 1, sizeof *history);
    if (!history) {
        fail("Cannot store the history", strerror(errno));
    }
    turn.history = history;
    turn.history_count = read_moves(request, "history", history, plies);
    turn.legal.count = read_moves(request, "legal_moves", turn.legal.moves, MAX_MOVES);

    Move move = choose_move(&turn);
    free(history);

    cut_info(turn.info);
    pack_reply(out, turn.info[0] ? 4 : 3, "move", request);
    pack_text_field(out, "move", move_text(move).text);
    if (turn.info[0]) {
        pack_text_field(out, "info", turn.info);
    }
}

// Returns false on `quit`, which gets no reply.
static bool answer(msgpack_packer *out, msgpack_object request, Random *random) {
    msgpack_object type = field(request, "type");
    if (equals(type, "quit")) {
        msgpack_object detail = field(request, "detail");
        if (detail.type == MSGPACK_OBJECT_STR) {
            fprintf(stderr, "The arena says: %.*s\n", (int)detail.via.str.size, detail.via.str.ptr);
        }
        return false;
    }
    if (equals(type, "turn")) {
        answer_turn(out, request, random);
        return true;
    }
    if (equals(type, "start")) {
        int seed = int_field(request, "seed");
        random->state = (uint64_t)seed;
        srand((unsigned)seed);
    }
    pack_reply(out, 2, "ok", request);
    return true;
}

// Sends what was packed and waits for the next request. The arena suspends and continues the bot,
// which may interrupt either call.
static void exchange(void *arena, msgpack_sbuffer *packed, zmq_msg_t *frame) {
    while (zmq_send(arena, packed->data, packed->size, 0) < 0) {
        if (zmq_errno() != EINTR) {
            fail("Cannot send to the arena", zmq_strerror(zmq_errno()));
        }
    }
    msgpack_sbuffer_clear(packed);
    while (zmq_msg_recv(frame, arena, 0) < 0) {
        if (zmq_errno() != EINTR) {
            fail("Cannot hear from the arena", zmq_strerror(zmq_errno()));
        }
    }
}

static void converse(void *arena, const char *token) {
    msgpack_sbuffer packed;
    msgpack_packer out;
    msgpack_unpacked request;
    zmq_msg_t frame;
    msgpack_sbuffer_init(&packed);
    msgpack_packer_init(&out, &packed, msgpack_sbuffer_write);
    msgpack_unpacked_init(&request);
    zmq_msg_init(&frame);

    Random random = {0};
    pack_hello(&out, token);
    do {
        exchange(arena, &packed, &frame);
        size_t offset = 0;
        if (msgpack_unpack_next(&request, zmq_msg_data(&frame), zmq_msg_size(&frame), &offset) !=
                MSGPACK_UNPACK_SUCCESS ||
            request.data.type != MSGPACK_OBJECT_MAP) {
            fail("Cannot read the arena's message", "it is not a msgpack map");
        }
    } while (answer(&out, request.data, &random));

    zmq_msg_close(&frame);
    msgpack_unpacked_destroy(&request);
    msgpack_sbuffer_destroy(&packed);
}

int main(void) {
    // Unbuffered, so that a print reaches the log even if the bot then crashes or is killed.
    setvbuf(stdout, NULL, _IONBF, 0);

    const char *endpoint = getenv("DIAM_ENDPOINT"), *token = getenv("DIAM_TOKEN");
    if (!endpoint || !token) {
        fputs("This is a Diam bot: the arena starts it, and sets DIAM_ENDPOINT and DIAM_TOKEN.\n"
              "To try it, run this in its folder: diam-arena check .\n",
              stderr);
        return 2;
    }

    void *context = zmq_ctx_new();
    void *arena = zmq_socket(context, ZMQ_REQ);
    int linger = 0;
    if (!arena || zmq_setsockopt(arena, ZMQ_LINGER, &linger, sizeof linger) < 0 ||
        zmq_connect(arena, endpoint) < 0) {
        fail("Cannot connect to DIAM_ENDPOINT", zmq_strerror(zmq_errno()));
    }
    converse(arena, token);
    zmq_close(arena);
    zmq_ctx_term(context);
    return EXIT_SUCCESS;
}
