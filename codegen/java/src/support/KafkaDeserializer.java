package contracts;

import java.util.Map;
import java.util.function.BiFunction;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Deserializer;

/**
 * Decodes keys or values for Kafka's own client. A tombstone is a null value, as is usual there, and the cause of a
 * failure is a {@link DecodeException}. No other class needs {@code kafka-clients}.
 *
 * @param <T> the key or the event
 */
public final class KafkaDeserializer<T> implements Deserializer<T> {
  /** The consumer's setting that names the generated event's class, where Kafka makes the deserializer. */
  public static final String EVENT_CLASS_CONFIG = "eventpact.event.class";

  private BiFunction<byte[], Headers, T> read;

  /** For {@code key.deserializer} and {@code value.deserializer}, together with {@link #EVENT_CLASS_CONFIG}. */
  public KafkaDeserializer() {}

  private KafkaDeserializer(BiFunction<byte[], Headers, T> read) {
    this.read = read;
  }

  /**
   * {@return a deserializer of keys}
   *
   * @param <K> the key
   * @param decoder the contract's
   */
  public static <K> KafkaDeserializer<K> keys(Decoder<K, ?> decoder) {
    return new KafkaDeserializer<>((bytes, headers) -> decoder.decodeKey(bytes, last(headers, Message.KEY_SCHEMA)));
  }

  /**
   * {@return a deserializer of values}
   *
   * @param <E> the event
   * @param decoder the contract's
   */
  public static <E> KafkaDeserializer<E> values(Decoder<?, E> decoder) {
    return new KafkaDeserializer<>(
        (bytes, headers) -> decoder.decode(bytes, last(headers, Message.VALUE_SCHEMA)).get());
  }

  /**
   * {@return a whole record, for {@link Decoder#read} and then a {@link Table}}
   *
   * @param record from a consumer of byte arrays
   */
  public static Message message(ConsumerRecord<byte[], byte[]> record) {
    var message = new Message(record.key(), record.value()).at(record.partition(), record.offset());
    record.headers().forEach(header -> message.header(header.key(), header.value()));
    return message;
  }

  @Override
  @SuppressWarnings("unchecked")
  public void configure(Map<String, ?> configs, boolean isKey) {
    if (read != null) {
      return;
    }
    Object given = configs.get(EVENT_CLASS_CONFIG);
    try {
      Class<?> event = given instanceof Class<?> named ? named : Class.forName(String.valueOf(given).strip());
      var decoder = (Decoder<T, T>) event.getMethod("decoder").invoke(null);
      read = (isKey ? keys(decoder) : values(decoder)).read;
    } catch (ReflectiveOperationException error) {
      throw new KafkaException(EVENT_CLASS_CONFIG + " must name a generated event's class, not " + given, error);
    }
  }

  @Override
  public T deserialize(String topic, byte[] bytes) {
    return deserialize(topic, null, bytes);
  }

  @Override
  public T deserialize(String topic, Headers headers, byte[] bytes) {
    if (read == null) {
      throw new IllegalStateException("call configure first, or use keys or values to make the deserializer");
    }
    try {
      return bytes == null ? null : read.apply(bytes, headers);
    } catch (DecodeException error) {
      throw new SerializationException(error.getMessage(), error);
    }
  }

  private static byte[] last(Headers headers, String name) {
    Header header = headers == null ? null : headers.lastHeader(name);
    return header == null ? null : header.value();
  }
}
