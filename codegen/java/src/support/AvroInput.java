package contracts;

import static contracts.DecodeException.malformed;
import static contracts.DecodeException.truncated;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.avro.Schema;

/**
 * Avro's primitive values, in time and memory that are proportional to the message's length. The library's decoder
 * allocates what a length claims, and its limits are system properties.
 */
final class AvroInput {
  /** A record without fields takes no bytes, so the length alone does not bound a list of them. */
  private static final int WEIGHTLESS_ITEMS = 1 << 16;
  /** Of everything inside a field that is skipped. */
  private static final int MAX_LEVELS = 600;
  private static final int DECIMAL_BITS = 127;

  private final byte[] bytes;
  private int at;
  /** How many more items of lists and maps the message may claim to hold. */
  private long items;
  /** How many more fields it may have. Nulls and defaults take no bytes. */
  private long fields;
  /** Of the record that is being read. */
  int depth;

  AvroInput(byte[] bytes, int start) {
    int length = bytes.length - start;
    this.bytes = bytes;
    at = start;
    items = (long) length + WEIGHTLESS_ITEMS;
    fields = 64L * length + 2 * WEIGHTLESS_ITEMS;
  }

  /** Bytes left over are the usual sign of another schema. */
  void finish() {
    if (remaining() != 0) {
      throw malformed("the event ends " + remaining() + " byte(s) before its message does;"
          + " was it written with another schema?");
    }
  }

  void spend(int count) {
    fields -= count;
    if (fields < 0) {
      throw malformed("more values than the bytes can hold");
    }
  }

  long readLong() {
    long zigzag = 0;
    for (int shift = 0; shift < Long.SIZE && at < bytes.length; shift += 7) {
      long part = bytes[at++];
      zigzag |= (part & 0x7F) << shift;
      // The tenth byte holds one bit.
      if (part >= 0 && (shift < Long.SIZE - 1 || part <= 1)) {
        return zigzag >>> 1 ^ -(zigzag & 1);
      }
    }
    throw malformed("a number is cut short, or has more than 64 bits");
  }

  int readInt() {
    return Values.int32(readLong());
  }

  boolean readBoolean() {
    byte value = bytes[take(1)];
    if (value != 0 && value != 1) {
      throw malformed("a boolean is neither 0 nor 1");
    }
    return value == 1;
  }

  float readFloat() {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getFloat(take(Float.BYTES));
  }

  double readDouble() {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getDouble(take(Double.BYTES));
  }

  String readString() {
    long length = readLong();
    return Utf8.decode(bytes, take(length), (int) length);
  }

  byte[] readFixed(long length) {
    int start = take(length);
    return Arrays.copyOfRange(bytes, start, start + (int) length);
  }

  /** Other writers pad it with sign bytes, and some write zero as no bytes. */
  BigDecimal readDecimal(long length, int scale) {
    int start = take(length);
    if (length > Long.BYTES) {
      var unscaled = new BigInteger(bytes, start, (int) length);
      if (unscaled.bitLength() > DECIMAL_BITS) {
        throw malformed("a decimal has more than 38 digits");
      }
      return new BigDecimal(unscaled, scale);
    }
    long unscaled = length == 0 ? 0 : bytes[start];
    for (int index = 1; index < length; index++) {
      unscaled = unscaled << 8 | bytes[start + index] & 0xFF;
    }
    return BigDecimal.valueOf(unscaled, scale);
  }

  /** The writer's own schema has all that it writes, so an index past the end is damage, and never a default. */
  int readIndex(int count) {
    long index = readLong();
    if (index < 0 || index >= count) {
      throw malformed("the writer's schema has no symbol or branch of this index");
    }
    return (int) index;
  }

  /** The number of items in the next block of a list or a map. Zero ends it. */
  long readBlock() {
    long count = readLong();
    if (count < 0) {
      require(readLong());
      count = -count;
    }
    if (count < 0 || count > items) {
      throw malformed("more items than the bytes can hold");
    }
    items -= count;
    return count;
  }

  /** Passes a value that the reader has no field for. */
  void skip(Schema schema, int level) {
    if (level == MAX_LEVELS) {
      throw malformed("values nest more than " + MAX_LEVELS + " deep");
    }
    switch (schema.getType()) {
      case BOOLEAN -> take(1);
      case INT -> readInt();
      case LONG -> readLong();
      case FLOAT -> take(Float.BYTES);
      case DOUBLE -> take(Double.BYTES);
      case STRING, BYTES -> take(readLong());
      case FIXED -> take(schema.getFixedSize());
      case ENUM -> readIndex(schema.getEnumSymbols().size());
      case UNION -> skip(schema.getTypes().get(readIndex(schema.getTypes().size())), level + 1);
      case ARRAY, MAP -> skipItems(schema, level + 1);
      case RECORD -> {
        spend(schema.getFields().size());
        for (Schema.Field field : schema.getFields()) {
          skip(field.schema(), level + 1);
        }
      }
      case NULL -> {}
    }
  }

  private void skipItems(Schema schema, int level) {
    boolean isMap = schema.getType() == Schema.Type.MAP;
    for (long left = readBlock(); left > 0; left = left > 1 ? left - 1 : readBlock()) {
      if (isMap) {
        take(readLong());
      }
      skip(isMap ? schema.getValueType() : schema.getElementType(), level);
    }
  }

  /** Passes that many bytes, and returns where they start. */
  private int take(long length) {
    require(length);
    int start = at;
    at += (int) length;
    return start;
  }

  private void require(long length) {
    if (length < 0 || length > remaining()) {
      throw length < 0 ? malformed("a length is negative") : truncated();
    }
  }

  private int remaining() {
    return bytes.length - at;
  }
}
