package contracts;

import static org.apache.avro.Schema.Type.BYTES;
import static org.apache.avro.Schema.Type.DOUBLE;
import static org.apache.avro.Schema.Type.FIXED;
import static org.apache.avro.Schema.Type.FLOAT;
import static org.apache.avro.Schema.Type.INT;
import static org.apache.avro.Schema.Type.LONG;
import static org.apache.avro.Schema.Type.STRING;

import contracts.AvroPlan.Step;
import java.nio.ByteBuffer;
import java.util.UUID;
import org.apache.avro.LogicalType;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;

/**
 * Resolves a writer's scalar against the reader's so that the value keeps its meaning. Avro's own readers resolve the
 * underlying types, and so read a decimal of another scale, or a time of another unit, as another value.
 */
final class AvroScalars {
  private static final int MAX_PRECISION = 38;

  /** A logical type without its unit, or an empty name. {@code digits} are those after the point. */
  private record Meaning(String name, int digits) {
    static Meaning of(Schema schema) {
      LogicalType logical = schema.getLogicalType();
      if (logical instanceof LogicalTypes.Decimal decimal) {
        return new Meaning("decimal", decimal.getScale());
      }
      String name = logical == null ? "" : logical.getName();
      return switch (name) {
        case "date", "uuid" -> new Meaning(name, 0);
        case "time-millis", "timestamp-millis", "local-timestamp-millis" -> timed(name, 3);
        case "time-micros", "timestamp-micros", "local-timestamp-micros" -> timed(name, 6);
        case "timestamp-nanos", "local-timestamp-nanos" -> timed(name, 9);
        default -> new Meaning("", 0);
      };
    }

    private static Meaning timed(String name, int digits) {
      return new Meaning(name.substring(0, name.lastIndexOf('-')), digits);
    }

    boolean isDecimal() {
      return name.equals("decimal");
    }
  }

  private AvroScalars() {}

  static boolean promotes(Schema.Type from, Schema.Type to) {
    return switch (from) {
      case INT -> to == LONG || to == FLOAT || to == DOUBLE;
      case LONG -> to == FLOAT || to == DOUBLE;
      case FLOAT -> to == DOUBLE;
      case STRING -> to == BYTES;
      case BYTES -> to == STRING;
      default -> false;
    };
  }

  static Step step(Schema from, Schema to, Type type) {
    Meaning was = Meaning.of(from);
    Meaning is = Meaning.of(to);
    Schema.Type stored = from.getType();
    if (stored == FIXED) {
      return fromFixed(from, to, type, was, is);
    }
    if (stored != to.getType() && !promotes(stored, to.getType())) {
      return AvroPlan.mismatch(from, to);
    }
    boolean isSame = was.name.equals(is.name);
    boolean isPlain = was.name.isEmpty() || is.name.isEmpty();
    if (!isSame && (!isPlain || (was.isDecimal() || is.isDecimal()) && stored != to.getType())) {
      return AvroPlan.failure("`" + label(from, was) + "` was written, which is no `" + label(to, is) + "`");
    }
    return switch (to.getType()) {
      case BOOLEAN -> AvroInput::readBoolean;
      case INT, LONG -> count(stored == INT, isSame ? is.digits - was.digits : 0, type);
      case FLOAT -> stored == FLOAT ? AvroInput::readFloat : input -> (float) input.readLong();
      case DOUBLE -> stored == DOUBLE ? AvroInput::readDouble
          : stored == FLOAT ? input -> (double) input.readFloat() : input -> (double) input.readLong();
      case STRING ->
          type.kind() == Type.Kind.STRING ? AvroInput::readString : input -> Text.parse(type, input.readString());
      default -> type.kind() == Type.Kind.DECIMAL || isSame && was.digits != is.digits
          ? decimal(-1, isSame ? was.digits : is.digits, is.digits, type)
          : input -> new Bytes(input.readFixed(input.readLong()));
    };
  }

  /** A contract has one form of a decimal and of a UUID, and an adopted topic may hold the other. */
  private static Step fromFixed(Schema from, Schema to, Type type, Meaning was, Meaning is) {
    int size = from.getFixedSize();
    if (to.getType() == FIXED) {
      boolean isAlike = from.getName().equals(to.getName()) && size == to.getFixedSize();
      return isAlike ? input -> new Bytes(input.readFixed(size)) : AvroPlan.mismatch(from, to);
    }
    if (was.isDecimal() && is.isDecimal()) {
      return decimal(size, was.digits, is.digits, type);
    }
    if (was.name.equals("uuid") && type.kind() == Type.Kind.UUID) {
      return input -> {
        var bytes = ByteBuffer.wrap(input.readFixed(size));
        return new UUID(bytes.getLong(), bytes.getLong());
      };
    }
    return AvroPlan.mismatch(from, to);
  }

  /** Adds digits to a count of time, or floors them away as a writer does. */
  private static Step count(boolean isInt, int digits, Type type) {
    if (digits == 0) {
      return isInt ? input -> Values.ofCount(type, input.readInt()) : input -> Values.ofCount(type, input.readLong());
    }
    long factor = (long) Math.pow(10, Math.abs(digits));
    return input -> {
      long count = input.readLong();
      try {
        return Values.ofCount(type, digits > 0 ? Math.multiplyExact(count, factor) : Math.floorDiv(count, factor));
      } catch (ArithmeticException error) {
        throw DecodeException.malformed("the value does not fit this revision's type");
      }
    };
  }

  /** {@code size} is negative unless it is in a {@code fixed}. An adopted decimal that is too long stays bytes. */
  private static Step decimal(int size, int written, int scale, Type type) {
    boolean isBytes = type.kind() != Type.Kind.DECIMAL;
    int precision = isBytes ? MAX_PRECISION : type.size();
    return input -> {
      var value = Values.decimal(input.readDecimal(size < 0 ? input.readLong() : size, written), precision, scale);
      return isBytes ? new Bytes(value.unscaledValue().toByteArray()) : value;
    };
  }

  private static String label(Schema schema, Meaning meaning) {
    return meaning.name.isEmpty() ? schema.getFullName() : meaning.name;
  }
}
