package contracts;

import static contracts.DecodeException.malformed;

import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.Base64;
import java.util.HexFormat;
import java.util.UUID;

/**
 * The text of each type, which JSON, Protobuf and keys share. The parsers of {@code java.time} would take longer than
 * all the rest of a message, and that of {@code UUID} accepts {@code 1-2-3-4-5}.
 */
final class Text {
  /** Parsing a number takes time that grows with the square of its length. */
  static final int LONGEST_NUMBER = 1000;
  private static final long FIRST_SECOND = LocalDateTime.of(1, 1, 1, 0, 0).toEpochSecond(ZoneOffset.UTC);
  private static final long END_SECOND = LocalDateTime.of(10_000, 1, 1, 0, 0).toEpochSecond(ZoneOffset.UTC);

  private final String text;
  private int at;

  private Text(String text) {
    this.text = text;
  }

  static Object parse(Type type, String text) {
    try {
      return switch (type.kind()) {
        case STRING -> text;
        case INT32, INT64 -> Values.ofCount(type, Long.parseLong(number(text)));
        case DECIMAL -> Values.decimal(new BigDecimal(number(text)), type.size(), type.scale());
        case BYTES, FIXED -> Values.bytes(type, Base64.getDecoder().decode(text));
        case UUID -> uuid(text);
        default -> new Text(text).temporal(type);
      };
    } catch (IllegalArgumentException | DateTimeException error) {
      throw expected(type);
    }
  }

  static DecodeException expected(Type type) {
    return malformed("expected " + switch (type.kind()) {
      case BOOL -> "true or false";
      case INT32 -> "a whole number of 32 bits";
      case INT64 -> "a whole number of 64 bits";
      case FLOAT32 -> "a number in the range of float32";
      case FLOAT64 -> "a number in the range of float64";
      case STRING -> "a string";
      case BYTES, FIXED -> "base64 in a string";
      case UUID -> "a UUID in a string";
      case DATE -> "a date such as \"2024-01-15\"";
      case TIME -> "a time such as \"12:00:00\"";
      case TIMESTAMP, TIMESTAMP_MILLIS -> "a timestamp such as \"2024-01-15T12:00:00Z\"";
      case LOCAL_TIMESTAMP -> "a timestamp without a zone, such as \"2024-01-15T12:00:00\"";
      case DECIMAL -> "a decimal in a string, such as \"-12.50\"";
      case LIST -> "an array";
      case ENUM -> "a symbol in a string";
      case UNION -> "an object with one key, which is a known branch";
      case MAP, RECORD, OPTIONAL -> "an object";
    });
  }

  /** Java's parsers take the digits of every script. */
  private static String number(String text) {
    require(text.length() <= LONGEST_NUMBER);
    for (int index = 0; index < text.length(); index++) {
      require(text.charAt(index) < 128);
    }
    return text;
  }

  static UUID uuid(String text) {
    if (text.length() == 32) {
      return new UUID(hex(text, 0, 16), hex(text, 16, 32));
    }
    if (text.length() == 38 && text.startsWith("{") && text.endsWith("}")) {
      return uuid(text.substring(1, 37));
    }
    if (text.length() == 45 && text.startsWith("urn:uuid:")) {
      return uuid(text.substring(9));
    }
    require(text.length() == 36);
    for (int hyphen = 8; hyphen < 24; hyphen += 5) {
      require(text.charAt(hyphen) == '-');
    }
    long high = hex(text, 0, 8) << 32 | hex(text, 9, 13) << 16 | hex(text, 14, 18);
    return new UUID(high, hex(text, 19, 23) << 48 | hex(text, 24, 36));
  }

  private static long hex(String text, int start, int end) {
    return HexFormat.fromHexDigitsToLong(text, start, end);
  }

  private Object temporal(Type type) {
    Object value = switch (type.kind()) {
      case DATE -> date();
      case TIME -> time();
      case LOCAL_TIMESTAMP -> local();
      default -> instant(type);
    };
    require(at == text.length());
    return value;
  }

  private LocalDate date() {
    int year = digits(4);
    require(year > 0 && take('-'));
    int month = digits(2);
    require(take('-'));
    return LocalDate.of(year, month, digits(2));
  }

  /** Java leaves out seconds that are zero. A leap second becomes the last microsecond before it. */
  private LocalTime time() {
    int hour = digits(2);
    require(take(':'));
    int minute = digits(2);
    if (!take(':')) {
      return LocalTime.of(hour, minute);
    }
    int second = digits(2);
    int micros = 0;
    if (take('.')) {
      require(isAtDigit());
      for (int unit = 100_000; isAtDigit(); unit /= 10) {
        micros += unit * digits(1);
      }
    }
    return second == 60 ? LocalTime.of(hour, minute, 59, 999_999_000)
        : LocalTime.of(hour, minute, second, micros * 1000);
  }

  private LocalDateTime local() {
    LocalDate date = date();
    require(take('T') || take('t') || take(' '));
    return date.atTime(time());
  }

  private Instant instant(Type type) {
    LocalDateTime local = local();
    long seconds = local.toEpochSecond(ZoneOffset.UTC);
    if (!take('Z') && !take('z')) {
      boolean isBehind = take('-');
      require(isBehind || take('+'));
      int hours = digits(2);
      require(take(':'));
      seconds += LocalTime.of(hours, digits(2)).toSecondOfDay() * (isBehind ? 1 : -1);
    }
    require(seconds >= FIRST_SECOND && seconds < END_SECOND);
    return Values.instant(type, seconds, local.getNano());
  }

  private int digits(int count) {
    int value = 0;
    for (int index = 0; index < count; index++) {
      require(isAtDigit());
      value = value * 10 + text.charAt(at++) - '0';
    }
    return value;
  }

  private boolean isAtDigit() {
    return at < text.length() && text.charAt(at) >= '0' && text.charAt(at) <= '9';
  }

  private boolean take(char wanted) {
    boolean isThere = at < text.length() && text.charAt(at) == wanted;
    at += isThere ? 1 : 0;
    return isThere;
  }

  private static void require(boolean condition) {
    if (!condition) {
      throw new IllegalArgumentException();
    }
  }
}
