package contracts;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;

/**
 * A record in Avro, which is read only once its writer's schema is known. For generated code.
 *
 * @param <T> the record
 */
public final class AvroRoot<T> extends Root<T> {
  private final boolean isBody;
  private final long current;
  private final Map<Long, String> writers;
  private final String schema;
  /** By the writer's schema. */
  private final Map<String, Reader> readers = new ConcurrentHashMap<>();
  private volatile Reader own;

  /**
   * Describes the record. Its schemas are parsed when they are first needed.
   *
   * @param types those of its contract
   * @param record its class
   * @param framing what precedes its bytes
   * @param isBody whether it is a claim check's body, which is renamed with its field
   * @param current the fingerprint of today's writer
   * @param writers the schemas that need no look-up, by fingerprint
   * @param reader the schema of the fields that are read, or null if that is today's writer's
   */
  public AvroRoot(
      Types types, Class<T> record, Framing framing, boolean isBody, long current, Map<Long, String> writers,
      String reader) {
    super(types, record, framing);
    this.isBody = isBody;
    this.current = current;
    this.writers = writers;
    this.schema = reader == null ? writers.get(current) : reader;
  }

  /** Null if the text is not an Avro schema. The parser throws many kinds of exception, and recurses freely. */
  static Schema parse(String text) {
    try {
      return new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false).parse(text);
    } catch (RuntimeException | StackOverflowError error) {
      return null;
    }
  }

  @Override
  Object read(byte[] bytes, int start) {
    return own().read(bytes, start);
  }

  private Reader own() {
    Reader reader = own;
    if (reader == null) {
      own = reader = resolve(new SchemaId.Fingerprint(current), writers.get(current));
    }
    return reader;
  }

  @Override
  Reader known(SchemaId writer) {
    if (!(writer instanceof SchemaId.Fingerprint print)) {
      return null;
    }
    if (print.value() == current) {
      return own();
    }
    String locked = writers.get(print.value());
    return locked == null ? null : resolve(writer, locked);
  }

  @Override
  Reader resolve(SchemaId writer, String text) {
    return readers.computeIfAbsent(text, unused -> {
      Schema from = parse(text);
      if (from == null) {
        throw DecodeException.unknownSchema(writer + " cannot be read: it is not an Avro schema");
      }
      Schema to = text.equals(schema) ? from : parse(schema);
      AvroPlan.Step step = isBody && from.getType() == Schema.Type.RECORD
          ? new AvroPlan().record(from, to, type)
          : new AvroPlan().step(from, to, type, null);
      return (bytes, start) -> {
        var input = new AvroInput(bytes, start);
        Object value = step.read(input);
        input.finish();
        return value;
      };
    });
  }

  @Override
  SchemaLookup defaultLookup() {
    return Registry.fromEnvironment();
  }
}
