package contracts;

import static com.google.protobuf.WireFormat.WIRETYPE_FIXED32;
import static com.google.protobuf.WireFormat.WIRETYPE_FIXED64;
import static com.google.protobuf.WireFormat.WIRETYPE_LENGTH_DELIMITED;
import static com.google.protobuf.WireFormat.WIRETYPE_VARINT;
import static contracts.DecodeException.malformed;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Optional;

/** Makes values from Protobuf's fields, which are matched by number. The last scalar wins, and messages merge. */
final class ProtobufReader {
  private final byte[] bytes;

  ProtobufReader(byte[] bytes) {
    this.bytes = bytes;
  }

  Object read(Type type, int start) {
    return single(type, ProtobufField.whole(bytes, start), 0);
  }

  private Object record(Definition definition, ProtobufField message, int depth) {
    ProtobufField[] found = ProtobufField.split(bytes, message, definition);
    var values = new Object[found.length];
    for (int index = 0; index < found.length; index++) {
      Member field = definition.members[index];
      try {
        boolean isDefault = field.defaultValue() != null && isAbsent(field, found[index]);
        values[index] = isDefault ? field.fallback() : field(field.type(), found[index], depth);
      } catch (DecodeException error) {
        throw error.within(field);
      }
    }
    return definition.make.apply(values);
  }

  /** Whether the bytes give no value, not even a zero. */
  private static boolean isAbsent(Member field, ProtobufField found) {
    return switch (field.type().kind()) {
      case OPTIONAL, LIST, MAP -> false;
      case BOOL, INT32, INT64, FLOAT32, FLOAT64, STRING, BYTES -> field.hasPresence() && found == null;
      case RECORD, UNION, TIMESTAMP, TIMESTAMP_MILLIS -> found == null;
      default -> found == null || !field.hasPresence() && ProtobufField.last(found, wireType(field.type())).isZero();
    };
  }

  private Object field(Type type, ProtobufField found, int depth) {
    return switch (type.kind()) {
      case OPTIONAL -> found == null ? Optional.empty() : Optional.of(single(type.item(), found, depth));
      case LIST -> list(type.item(), found, depth);
      case MAP -> map(type.item(), found, depth);
      case BOOL, INT32, INT64, FLOAT32, FLOAT64, STRING, BYTES, ENUM -> single(type, found, depth);
      default -> {
        if (found == null) {
          throw DecodeException.missing();
        }
        yield single(type, found, depth);
      }
    };
  }

  private Object list(Type item, ProtobufField found, int depth) {
    var list = new ArrayList<Object>();
    int own = wireType(item);
    try {
      while (found != null) {
        ProtobufField next = found.detach();
        if (found.wireType == WIRETYPE_LENGTH_DELIMITED && own != WIRETYPE_LENGTH_DELIMITED) {
          found.unpack(bytes, own, packed -> list.add(single(item, packed, depth)));
        } else {
          list.add(single(item, found, depth));
        }
        found = next;
      }
    } catch (DecodeException error) {
      throw error.withinItem(list.size());
    }
    return Collections.unmodifiableList(list);
  }

  private Object map(Type item, ProtobufField found, int depth) {
    var map = new LinkedHashMap<String, Object>();
    while (found != null) {
      ProtobufField next = found.detach();
      ProtobufField[] entry = ProtobufField.split(bytes, found, ProtobufField.PAIR);
      String key = text(ProtobufField.last(entry[0], WIRETYPE_LENGTH_DELIMITED));
      try {
        map.put(key, single(item, entry[1], depth));
      } catch (DecodeException error) {
        throw error.withinEntry(key);
      }
      found = next;
    }
    return Collections.unmodifiableMap(map);
  }

  /** One value. Where nothing is found it is the type's zero, or an empty message. */
  private Object single(Type type, ProtobufField found, int depth) {
    return switch (type.kind()) {
      case RECORD -> record(type.definition(), found, Definition.deeper(depth));
      case UNION -> union(type.definition(), found, depth);
      case LIST, MAP, OPTIONAL -> field(type, ProtobufField.split(bytes, found, ProtobufField.WRAPPER)[0], depth);
      case TIMESTAMP, TIMESTAMP_MILLIS -> {
        ProtobufField[] parts = ProtobufField.split(bytes, found, ProtobufField.PAIR);
        long seconds = ProtobufField.last(parts[0], WIRETYPE_VARINT).bits;
        yield Values.instant(type, seconds, (int) ProtobufField.last(parts[1], WIRETYPE_VARINT).bits);
      }
      default -> scalar(type, ProtobufField.last(found, wireType(type)));
    };
  }

  private Object union(Definition definition, ProtobufField message, int depth) {
    ProtobufField[] found = ProtobufField.split(bytes, message, definition);
    for (Member branch : definition.members) {
      if (found[branch.index()] != null) {
        try {
          return branch.make().apply(single(branch.type(), found[branch.index()], depth));
        } catch (DecodeException error) {
          throw error.within(branch);
        }
      }
    }
    throw malformed("the union's branch is absent or unknown");
  }

  private Object scalar(Type type, ProtobufField field) {
    return switch (type.kind()) {
      case BOOL -> Boolean.valueOf(field.bits != 0);
      case INT32 -> Integer.valueOf((int) field.bits);
      case INT64 -> Long.valueOf(field.bits);
      case FLOAT32 -> Float.valueOf(Float.intBitsToFloat((int) field.bits));
      case FLOAT64 -> Double.valueOf(Double.longBitsToDouble(field.bits));
      case ENUM -> type.definition().symbol(type.definition().numbered((int) field.bits));
      case BYTES, FIXED -> Values.bytes(type, Arrays.copyOfRange(bytes, field.start, field.start + (int) field.bits));
      default -> Text.parse(type, text(field));
    };
  }

  private String text(ProtobufField field) {
    return Utf8.decode(bytes, field.start, (int) field.bits);
  }

  private static int wireType(Type type) {
    return switch (type.kind()) {
      case BOOL, INT32, INT64, ENUM -> WIRETYPE_VARINT;
      case FLOAT32 -> WIRETYPE_FIXED32;
      case FLOAT64 -> WIRETYPE_FIXED64;
      default -> WIRETYPE_LENGTH_DELIMITED;
    };
  }
}
