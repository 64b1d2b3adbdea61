package contracts;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.Optional;

/**
 * A record that is decoded by itself: a value, a key or a claim check's body. For generated code.
 *
 * <p>What it says of other revisions holds for the formats that name their fields. Avro overrides that.
 *
 * @param <T> the record
 */
public abstract class Root<T> {
  /** Reads a body, from {@code start} to the end. */
  interface Reader {
    Object read(byte[] bytes, int start);
  }

  final Types types;
  final Class<T> record;
  final Type type;
  final Framing framing;

  Root(Types types, Class<T> record, Framing framing) {
    this.types = types;
    this.record = record;
    this.type = Type.of(types.definition(record));
    this.framing = framing;
    type.definition().root = this;
  }

  /** Reads a body that today's revision wrote. */
  abstract Object read(byte[] bytes, int start);

  /** Null if the writer's schema must be looked up. */
  Reader known(SchemaId writer) {
    return this::read;
  }

  Reader resolve(SchemaId writer, String schema) {
    return this::read;
  }

  SchemaLookup defaultLookup() {
    return SchemaLookup.NONE;
  }

  final Reader lookUp(SchemaId writer, SchemaLookup lookup, Optional<String> subject) {
    Optional<String> schema;
    try {
      schema = Objects.requireNonNull(lookup.find(writer, subject));
    } catch (IOException | RuntimeException error) {
      boolean isExplained = error instanceof IOException || error instanceof UncheckedIOException;
      String cause = isExplained ? error.getMessage() : "the look-up threw " + error.getClass().getName();
      String reason = "cannot look up " + writer + ": " + cause;
      throw new DecodeException(DecodeException.Kind.UNAVAILABLE, reason, error);
    }
    if (schema.isPresent()) {
      return resolve(writer, schema.get());
    }
    String remedy;
    if (writer instanceof SchemaId.Fingerprint && subject.isEmpty()) {
      remedy = "generate this code again from the producer's newest lock, or pass a look-up that has it";
    } else if (lookup == SchemaLookup.NONE) {
      remedy = "set EVENTPACT_REGISTRY_URL, or give the decoder a look-up or that schema";
    } else {
      remedy = "the look-up lacks it; check that it asks the producer's registry";
    }
    throw DecodeException.unknownSchema("the writer's schema has the unknown " + writer + ": " + remedy);
  }

  /** A key's schema never changes, so its id is not looked up. */
  final T readKey(byte[] key, byte[] header) {
    if (key == null) {
      throw DecodeException.malformed("the message has no key");
    }
    try {
      return record.cast(read(key, framing.read(key, header).start()));
    } catch (DecodeException error) {
      throw error.withinKey();
    }
  }
}
