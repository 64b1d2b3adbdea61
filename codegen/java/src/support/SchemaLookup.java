package contracts;

import java.io.IOException;
import java.util.Optional;

/** Finds the Avro schema that wrote a message. Several threads may call it at once. */
@FunctionalInterface
public interface SchemaLookup {
  /** Knows no schema. */
  SchemaLookup NONE = (id, subject) -> Optional.empty();

  /**
   * {@return the schema's text, or nothing if there is no such schema}
   *
   * @param id what the message names
   * @param subject the contract's subject, where a fingerprint can be searched for, if it has one
   * @throws IOException if there is no answer now; after any exception, decoding fails as {@code UNAVAILABLE}
   */
  Optional<String> find(SchemaId id, Optional<String> subject) throws IOException;
}
