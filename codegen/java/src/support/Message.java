package contracts;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The bytes of a Kafka message, from any client. They are not copied. */
public final class Message {
  static final String KEY_SCHEMA = "__key_schema_id";
  static final String VALUE_SCHEMA = "__value_schema_id";

  final byte[] key;
  final byte[] value;
  Optional<Position> position = Optional.empty();
  private final Map<String, byte[]> headers = new HashMap<>();

  /**
   * Where a message lies in its topic.
   *
   * @param partition the partition
   * @param offset the offset in it
   */
  public record Position(int partition, long offset) {}

  /**
   * A message with no headers.
   *
   * @param key null where Kafka's is
   * @param value null for a tombstone
   */
  public Message(byte[] key, byte[] value) {
    this.key = key;
    this.value = value;
  }

  /**
   * Adds a header. Of several with one name, the last counts.
   *
   * @param name its name
   * @param bytes its value, which may be null
   * @return this message
   */
  public Message header(String name, byte[] bytes) {
    headers.put(name, bytes);
    return this;
  }

  /**
   * Adds its position, which orders the events that have no sequence.
   *
   * @param partition the partition
   * @param offset the offset in it
   * @return this message
   */
  public Message at(int partition, long offset) {
    position = Optional.of(new Position(partition, offset));
    return this;
  }

  byte[] header(String name) {
    return headers.get(name);
  }
}
