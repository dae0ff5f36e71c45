/* A bot that answers at once with a seeded random move, so that a benchmark times only the arena. */
#include <errno.h>
#include <msgpack.h>
#include <stdlib.h>
#include <string.h>
#include <zmq.h>

static int is(msgpack_object text, const char *word) {
  return text.via.str.size == strlen(word) && !memcmp(text.via.str.ptr, word, text.via.str.size);
}

static msgpack_object field(msgpack_object map, const char *key) {
  for (uint32_t i = 0; i < map.via.map.size; i++)
    if (is(map.via.map.ptr[i].key, key)) return map.via.map.ptr[i].val;
  abort();
}

static void put(msgpack_packer *out, const char *text) { msgpack_pack_str_with_body(out, text, strlen(text)); }

int main(void) {
  static char input[1 << 16];
  void *socket = zmq_socket(zmq_ctx_new(), ZMQ_REQ);
  zmq_connect(socket, getenv("DIAM_ENDPOINT"));
  msgpack_sbuffer reply;
  msgpack_packer out;
  msgpack_zone zone;
  msgpack_sbuffer_init(&reply);
  msgpack_packer_init(&out, &reply, msgpack_sbuffer_write);
  msgpack_zone_init(&zone, 1 << 14);

  msgpack_pack_map(&out, 3);
  put(&out, "type"), put(&out, "hello");
  put(&out, "protocol"), msgpack_pack_int(&out, 1);
  put(&out, "token"), put(&out, getenv("DIAM_TOKEN"));
  for (;;) {
    int size;
    while (zmq_send(socket, reply.data, reply.size, 0) < 0 && errno == EINTR) continue;
    while ((size = zmq_recv(socket, input, sizeof input, 0)) < 0)
      if (errno != EINTR) return 1;
    msgpack_object request;
    msgpack_zone_clear(&zone);
    msgpack_unpack(input, size, NULL, &zone, &request);
    msgpack_object type = field(request, "type");
    if (is(type, "quit")) return 0;
    if (is(type, "start")) srand(field(request, "seed").via.u64);

    int is_turn = is(type, "turn");
    msgpack_sbuffer_clear(&reply);
    msgpack_pack_map(&out, 2 + is_turn);
    put(&out, "type"), put(&out, is_turn ? "move" : "ok");
    put(&out, "id"), msgpack_pack_object(&out, field(request, "id"));
    if (is_turn) {
      msgpack_object_array moves = field(request, "legal_moves").via.array;
      put(&out, "move"), msgpack_pack_object(&out, moves.ptr[rand() % moves.size]);
    }
  }
}
