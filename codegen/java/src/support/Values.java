package contracts;

import static contracts.DecodeException.malformed;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;

/** Exact values from what the formats store. A value that its type cannot hold is refused, never rounded. */
final class Values {
  private static final long MICROS = 1_000_000;
  private static final long DAY_SECONDS = 86_400;
  // The same range as in other languages. Anything near its ends is a misread.
  private static final long FIRST_DAY = LocalDate.of(-262_143, 1, 1).toEpochDay();
  private static final long LAST_DAY = LocalDate.of(262_142, 12, 31).toEpochDay();

  private Values() {}

  static Bytes bytes(Type type, byte[] owned) {
    if (type.kind() == Type.Kind.FIXED && owned.length != type.size()) {
      throw malformed("not exactly " + type.size() + " byte(s)");
    }
    return new Bytes(owned);
  }

  /** The digits are counted before the scale is set, which for a huge exponent would not end. */
  static BigDecimal decimal(BigDecimal value, int precision, int scale) {
    if (value.signum() == 0) {
      return BigDecimal.valueOf(0, scale);
    }
    if ((long) value.precision() - value.scale() > precision - scale) {
      throw malformed("the decimal has more than " + (precision - scale) + " digit(s) before the point");
    }
    BigDecimal shortest = value.scale() > scale ? value.stripTrailingZeros() : value;
    if (shortest.scale() > scale) {
      throw malformed("the decimal has more than " + scale + " digit(s) after the point, and is never rounded");
    }
    return shortest.setScale(scale);
  }

  /** An integer, or a count of days or of the type's unit of time. */
  static Object ofCount(Type type, long count) {
    return switch (type.kind()) {
      case INT32 -> Integer.valueOf(int32(count));
      case DATE -> LocalDate.ofEpochDay(day(count));
      case TIME -> time(count);
      case TIMESTAMP -> instant(type, Math.floorDiv(count, MICROS), Math.floorMod(count, MICROS) * 1000);
      case TIMESTAMP_MILLIS -> instant(type, Math.floorDiv(count, 1000), Math.floorMod(count, 1000) * MICROS);
      case LOCAL_TIMESTAMP -> LocalDateTime.ofEpochSecond(
          second(Math.floorDiv(count, MICROS)), (int) Math.floorMod(count, MICROS) * 1000, ZoneOffset.UTC);
      default -> Long.valueOf(count);
    };
  }

  static int int32(long value) {
    if (value != (int) value) {
      throw malformed("an int32 has more than 32 bits");
    }
    return (int) value;
  }

  /** What is finer than the type's unit is floored. */
  static Instant instant(Type type, long seconds, long nanos) {
    if (nanos < 0 || nanos >= 1000 * MICROS) {
      throw malformed("a timestamp's nanoseconds are not within a second");
    }
    long finer = type.kind() == Type.Kind.TIMESTAMP_MILLIS ? nanos % MICROS : nanos % 1000;
    return Instant.ofEpochSecond(second(seconds), nanos - finer);
  }

  private static LocalTime time(long micros) {
    if (micros < 0 || micros >= DAY_SECONDS * MICROS) {
      throw malformed("not a time of day");
    }
    return LocalTime.ofNanoOfDay(micros * 1000);
  }

  private static long second(long seconds) {
    day(Math.floorDiv(seconds, DAY_SECONDS));
    return seconds;
  }

  private static long day(long days) {
    if (days < FIRST_DAY || days > LAST_DAY) {
      throw malformed("the date is more than 262,000 years away");
    }
    return days;
  }
}
