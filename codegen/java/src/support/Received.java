package contracts;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Optional;
import java.util.OptionalLong;
import java.util.UUID;

/**
 * A decoded message. {@link Change#of} says what happened to its key, whatever the envelope.
 *
 * @param <K> the key
 * @param <E> the event
 */
public final class Received<K, E> {
  final Decoder<K, E> decoder;
  final Optional<String> op;
  private final K key;
  private final Optional<E> event;
  private final OptionalLong sequence;
  private final Optional<UUID> id;
  private final Optional<String> traceparent;
  private final Optional<Message.Position> position;

  Received(Decoder<K, E> decoder, K key, Optional<E> event, Message message) {
    this.decoder = decoder;
    this.key = key;
    this.event = event;
    op = text(message, "eventpact-op");
    sequence = text(message, "eventpact-sequence").map(Received::sequence).orElse(OptionalLong.empty());
    id = text(message, "id").flatMap(Received::id);
    traceparent = text(message, "traceparent");
    position = message.position;
  }

  /** {@return its key} */
  public K key() {
    return key;
  }

  /** {@return its event, or nothing for a tombstone} */
  public Optional<E> event() {
    return event;
  }

  /** {@return an unsigned number that rises with each message of the key, where an outbox wrote it} */
  public OptionalLong sequence() {
    return sequence;
  }

  /** {@return what is the same in every delivery of one message} */
  public Optional<UUID> id() {
    return id;
  }

  /** {@return the W3C trace context of the transaction that caused it} */
  public Optional<String> traceparent() {
    return traceparent;
  }

  /** {@return where it lies in its topic, if the {@link Message} said} */
  public Optional<Message.Position> position() {
    return position;
  }

  @Override
  public String toString() {
    return "Received[key=" + key + ", event=" + event + ", sequence=" + sequence + ", position=" + position + "]";
  }

  /** These headers are ASCII. */
  private static Optional<String> text(Message message, String name) {
    return Optional.ofNullable(message.header(name)).map(bytes -> new String(bytes, ISO_8859_1));
  }

  /** An event whose order is unknown must not pass for one that has none. */
  private static OptionalLong sequence(String text) {
    try {
      return OptionalLong.of(Long.parseUnsignedLong(text));
    } catch (NumberFormatException error) {
      throw DecodeException.malformed("the header `eventpact-sequence` is not a number");
    }
  }

  /** Other producers use this header for ids of their own. */
  private static Optional<UUID> id(String text) {
    try {
      return Optional.of(Text.uuid(text));
    } catch (IllegalArgumentException error) {
      return Optional.empty();
    }
  }
}
