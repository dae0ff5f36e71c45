package bot;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import org.msgpack.core.MessageBufferPacker;
import org.msgpack.core.MessagePack;
import org.msgpack.core.MessageUnpacker;
import org.msgpack.value.Value;

/** A message of the protocol: one msgpack map. A nil field counts as absent. */
final class Message {
  private final Map<String, Value> fields = new HashMap<>();

  /** Reads a frame from the arena. */
  Message(byte[] frame) throws IOException {
    try (MessageUnpacker unpacker = MessagePack.newDefaultUnpacker(frame)) {
      for (int left = unpacker.unpackMapHeader(); left > 0; left--) {
        String key = unpacker.unpackString();
        if (!unpacker.tryUnpackNil()) {
          fields.put(key, unpacker.unpackValue());
        }
      }
    }
  }

  /** Makes a frame for the arena from integers and strings. */
  static byte[] pack(Map<String, ?> fields) throws IOException {
    try (MessageBufferPacker packer = MessagePack.newDefaultBufferPacker()) {
      packer.packMapHeader(fields.size());
      for (Map.Entry<String, ?> field : fields.entrySet()) {
        packer.packString(field.getKey());
        if (field.getValue() instanceof Integer number) {
          packer.packInt(number);
        } else {
          packer.packString((String) field.getValue());
        }
      }
      return packer.toByteArray();
    }
  }

  boolean has(String key) {
    return fields.containsKey(key);
  }

  int integer(String key) {
    return fields.get(key).asIntegerValue().asInt();
  }

  OptionalInt optionalInteger(String key) {
    return has(key) ? OptionalInt.of(integer(key)) : OptionalInt.empty();
  }

  String string(String key) {
    return fields.get(key).asStringValue().asString();
  }

  List<String> strings(String key) {
    List<String> strings = new ArrayList<>();
    for (Value item : fields.get(key).asArrayValue()) {
      strings.add(item.asStringValue().asString());
    }
    return strings;
  }
}
