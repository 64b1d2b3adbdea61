package contracts;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Optional;
import java.util.function.Function;

/**
 * A record's field, a union's branch or an enum's symbol.
 *
 * @param index its place in the contract
 * @param number its Protobuf number
 * @param hasPresence whether Protobuf writes it even when it is zero
 * @param defaultValue null if it has none
 * @param make makes the union's value from a branch's
 */
record Member(
    String name,
    int index,
    int number,
    Type type,
    boolean isPii,
    boolean hasPresence,
    Default defaultValue,
    Function<Object, Object> make) {

  /** Read on first use, when the types that it holds are complete. */
  static final class Default {
    private final String json;
    private volatile Object value;

    Default(String json) {
      this.json = json;
    }
  }

  /** What a reader takes for a field that an event lacks. */
  Object fallback() {
    if (defaultValue != null) {
      if (defaultValue.value == null) {
        defaultValue.value = JsonReader.read(type, defaultValue.json.getBytes(UTF_8), 0);
      }
      return defaultValue.value;
    }
    if (type.kind() == Type.Kind.OPTIONAL) {
      return Optional.empty();
    }
    throw DecodeException.missing();
  }
}
