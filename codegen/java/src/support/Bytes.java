package contracts;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;

/** The value of a {@code bytes} or {@code fixed} field. Unlike an array, it is immutable and equal by content. */
public final class Bytes {
  private final byte[] bytes;

  Bytes(byte[] owned) {
    bytes = owned;
  }

  /**
   * {@return a value with these bytes}
   *
   * @param bytes the content, which is copied
   */
  public static Bytes of(byte... bytes) {
    return new Bytes(bytes.clone());
  }

  /** {@return the number of bytes} */
  public int size() {
    return bytes.length;
  }

  /** {@return a copy of the bytes} */
  public byte[] toByteArray() {
    return bytes.clone();
  }

  /** {@return a view of the bytes, with no copy} */
  public ByteBuffer asReadOnlyBuffer() {
    return ByteBuffer.wrap(bytes).asReadOnlyBuffer();
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Bytes that && Arrays.equals(bytes, that.bytes);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(bytes);
  }

  /** {@return the bytes in hexadecimal} */
  @Override
  public String toString() {
    return HexFormat.of().formatHex(bytes);
  }
}
