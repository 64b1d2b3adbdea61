package contracts;

import java.util.HexFormat;
import java.util.UUID;

/** How a message names the schema that wrote it. */
public sealed interface SchemaId {
  /**
   * A registry's id.
   *
   * @param value the id
   */
  record Id(long value) implements SchemaId {
    @Override
    public String toString() {
      return "registry id " + value;
    }
  }

  /**
   * A registry's GUID.
   *
   * @param value the GUID
   */
  record Guid(UUID value) implements SchemaId {
    @Override
    public String toString() {
      return "schema GUID " + value;
    }
  }

  /**
   * The fingerprint in {@code single_object} framing.
   *
   * @param value the schema's CRC-64-AVRO
   */
  record Fingerprint(long value) implements SchemaId {
    @Override
    public String toString() {
      return "fingerprint " + HexFormat.of().toHexDigits(value);
    }
  }
}
