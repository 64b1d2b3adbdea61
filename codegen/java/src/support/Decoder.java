package contracts;

import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Decodes the messages of one contract, from any of its revisions. The generated event's {@code decoder()} makes one.
 * Threads can share it.
 *
 * <p>Protobuf and JSON name their fields, so they need nothing more. An Avro body does not, and is read only once its
 * writer's schema is known: from the lock, {@link #schemaIds}, {@link #learn} or the look-up.
 *
 * @param <K> the key
 * @param <E> the event
 */
public final class Decoder<K, E> {
  final Root<E> value;
  final Definition state;
  final boolean isChangelog;
  private final Root<K> key;
  private final Optional<String> subject;
  private final Map<SchemaId, Root.Reader> learnt = new ConcurrentHashMap<>();
  private volatile SchemaLookup lookup;
  private volatile boolean hasSchemaIds;

  /**
   * For generated code.
   *
   * @param key reads a key
   * @param value reads a value
   * @param state the contract's record
   * @param isChangelog whether the stream is a changelog
   * @param subject the value's subject, or null
   */
  public Decoder(Root<K> key, Root<E> value, Class<?> state, boolean isChangelog, String subject) {
    this.key = key;
    this.value = value;
    this.state = value.types.definition(state);
    this.isChangelog = isChangelog;
    this.subject = Optional.ofNullable(subject);
  }

  /**
   * Replaces the look-up, which is at first the registry of {@code EVENTPACT_REGISTRY_URL}, if that is set.
   *
   * @param lookup is asked for each Avro schema that is not known yet
   * @return this decoder
   */
  public Decoder<K, E> lookup(SchemaLookup lookup) {
    this.lookup = Objects.requireNonNull(lookup);
    return this;
  }

  /**
   * Names registry ids that need no look-up. For Protobuf and JSON, other ids are then errors.
   *
   * @param ids ids that hold exactly the revision that this code was generated from
   * @return this decoder
   */
  public Decoder<K, E> schemaIds(long... ids) {
    for (long id : ids) {
      learnt.put(new SchemaId.Id(id), value::read);
    }
    hasSchemaIds = true;
    return this;
  }

  /**
   * Takes a writer's Avro schema from any source.
   *
   * @param id how messages name it
   * @param schema its text
   * @return this decoder
   * @throws DecodeException if it is not an Avro schema
   */
  public Decoder<K, E> learn(SchemaId id, String schema) {
    learnt.put(id, value.resolve(id, schema));
    return this;
  }

  /**
   * Decodes a message's value. It blocks while a new schema is looked up.
   *
   * @param bytes the value, with its framing
   * @return the event, or nothing for a tombstone, which is a null value and never an empty one
   * @throws DecodeException if the bytes are not an event, or their schema cannot be found
   */
  public Optional<E> decode(byte[] bytes) {
    return decode(bytes, null);
  }

  /**
   * Decodes a message's key.
   *
   * @param bytes the key, with its framing
   * @return its fields
   * @throws DecodeException if the bytes are null, or not a key
   */
  public K decodeKey(byte[] bytes) {
    return decodeKey(bytes, null);
  }

  /**
   * Decodes a whole message.
   *
   * @param message its key, value and headers
   * @return what they hold
   * @throws DecodeException as {@link #decode(byte[])} does, and for a bad key or sequence
   */
  public Received<K, E> read(Message message) {
    K own = decodeKey(message.key, message.header(Message.KEY_SCHEMA));
    return new Received<>(this, own, decode(message.value, message.header(Message.VALUE_SCHEMA)), message);
  }

  K decodeKey(byte[] bytes, byte[] header) {
    return key.readKey(bytes, header);
  }

  Optional<E> decode(byte[] bytes, byte[] header) {
    if (bytes == null) {
      return Optional.empty();
    }
    Framing.Frame frame = value.framing.read(bytes, header);
    int start = frame.start();
    Object event = frame.writer() == null ? value.read(bytes, start) : reader(frame.writer()).read(bytes, start);
    return Optional.of(value.record.cast(event));
  }

  private Root.Reader reader(SchemaId writer) {
    Root.Reader reader = learnt.isEmpty() ? null : learnt.get(writer);
    if (reader != null) {
      return reader;
    }
    reader = value.known(writer);
    if (reader == null) {
      reader = value.lookUp(writer, lookup == null ? value.defaultLookup() : lookup, subject);
      learnt.put(writer, reader);
    } else if (hasSchemaIds && !(writer instanceof SchemaId.Fingerprint)) {
      throw DecodeException.unknownSchema(writer + " is not among this decoder's schemaIds");
    }
    return reader;
  }
}
