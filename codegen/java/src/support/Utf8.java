package contracts;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.CharacterCodingException;

/** Strict UTF-8. Strings take most of a message's time, so runs of ASCII are passed eight bytes at a time. */
final class Utf8 {
  private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long HIGH_BITS = 0x8080808080808080L;

  private Utf8() {}

  static String decode(byte[] bytes, int start, int length) {
    int at = asciiEnd(bytes, start, start + length);
    return at == start + length ? latin1(bytes, start, length) : accented(bytes, start, at, start + length);
  }

  /** Jackson checks the shape of each sequence, but takes overlong ones and those that are no character. */
  static void requireShortestForms(byte[] bytes, int start) {
    int last = bytes.length - 1;
    for (int at = start; (at = asciiEnd(bytes, at, last)) < last; at++) {
      int two = (bytes[at] & 0xFF) << 8 | bytes[at + 1] & 0xFF;
      if (two >= 0xC000 && two < 0xC200 || two >= 0xE000 && two < 0xE0A0 || two >= 0xEDA0 && two < 0xEE00
          || two >= 0xF000 && two < 0xF090 || two >= 0xF490) {
        throw invalid();
      }
    }
  }

  /** JSON's escapes can spell half of a surrogate pair, which no UTF-8 holds. */
  static String whole(String text) {
    for (int index = 0; index < text.length(); index++) {
      if (Character.isSurrogate(text.charAt(index))) {
        if (!UTF_8.newEncoder().canEncode(text)) {
          throw DecodeException.malformed("a string has half of a surrogate pair");
        }
        break;
      }
    }
    return text;
  }

  /** Where the first byte that is not ASCII lies, or {@code end}. */
  private static int asciiEnd(byte[] bytes, int start, int end) {
    int at = start;
    for (; at < end && at <= bytes.length - Long.BYTES; at += Long.BYTES) {
      long high = (long) LONGS.get(bytes, at) & HIGH_BITS;
      if (high != 0) {
        return Math.min(end, at + Long.numberOfTrailingZeros(high) / Byte.SIZE);
      }
    }
    while (at < end && bytes[at] >= 0) {
      at++;
    }
    return Math.min(end, at);
  }

  /** Text that is ASCII before {@code first}. Java keeps Latin-1 as bytes, so the runs between accents are copied. */
  private static String accented(byte[] bytes, int start, int first, int end) {
    var text = new byte[end - start];
    int size = first - start;
    System.arraycopy(bytes, start, text, 0, size);
    for (int at = first; at < end; ) {
      if ((bytes[at] & 0xFE) != 0xC2 || at + 1 == end || (bytes[at + 1] & 0xC0) != 0x80) {
        return anyScript(bytes, start, end - start);
      }
      text[size++] = (byte) (bytes[at] << 6 | bytes[at + 1] & 0x3F);
      int run = at + 2;
      at = asciiEnd(bytes, run, end);
      System.arraycopy(bytes, run, text, size, at - run);
      size += at - run;
    }
    return latin1(text, 0, size);
  }

  /** This constructor is deprecated because it reads only Latin-1. Unlike the others, it is small enough to inline. */
  @SuppressWarnings("deprecation")
  private static String latin1(byte[] bytes, int start, int length) {
    return new String(bytes, 0, start, length);
  }

  private static String anyScript(byte[] bytes, int start, int length) {
    String text = new String(bytes, start, length, UTF_8);
    // That constructor is faster than a decoder, and puts this character for what it cannot read.
    if (text.indexOf(0xFFFD) >= 0) {
      try {
        UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes, start, length));
      } catch (CharacterCodingException error) {
        throw invalid();
      }
    }
    return text;
  }

  private static DecodeException invalid() {
    return DecodeException.malformed("the text is not UTF-8");
  }
}
