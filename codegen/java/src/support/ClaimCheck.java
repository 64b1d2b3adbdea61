package contracts;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Objects;
import java.util.Optional;

/**
 * Stands in an event for a body that is stored elsewhere. No bytes but those of its size and hash are decoded for it.
 *
 * @param <B> the body, whose {@code value} has the field's declared type
 */
public final class ClaimCheck<B> {
  private final Root<B> root;
  private final String uri;
  private final String sha256;
  private final long size;

  /**
   * For generated code. A program calls the body's {@code claimCheck}.
   *
   * @param root reads the body
   * @param uri names the contract and the body
   * @param sha256 the body's hash
   * @param size the body's length
   */
  public ClaimCheck(Root<B> root, String uri, String sha256, long size) {
    this.root = root;
    this.uri = uri;
    this.sha256 = sha256;
    this.size = size;
  }

  /** {@return what names the contract and the body, and not a location} */
  public String uri() {
    return uri;
  }

  /** {@return the hash of the body, in lower-case hexadecimal} */
  public String sha256() {
    return sha256;
  }

  /** {@return the length of the body in bytes} */
  public long size() {
    return size;
  }

  /**
   * Verifies and decodes the stored body, which may be of any locked revision.
   *
   * @param bytes the body
   * @return its record
   * @throws DecodeException if its size or hash is not this check's, or it cannot be read
   */
  public B decode(byte[] bytes) {
    return decode(bytes, SchemaLookup.NONE);
  }

  /**
   * Verifies and decodes the stored body, which may be of any revision that the look-up knows.
   *
   * @param bytes the body
   * @param lookup is asked for the fingerprint of an Avro schema that is not in the lock
   * @return its record
   * @throws DecodeException if its size or hash is not this check's, or it cannot be read
   */
  public B decode(byte[] bytes, SchemaLookup lookup) {
    if (bytes.length != size || !hash(bytes).equals(sha256)) {
      throw DecodeException.malformed("the body's size or hash is not the claim check's");
    }
    Framing.Frame frame = root.framing.read(bytes, null);
    Root.Reader reader = root.known(frame.writer());
    if (reader == null) {
      reader = root.lookUp(frame.writer(), lookup, Optional.empty());
    }
    return root.record.cast(reader.read(bytes, frame.start()));
  }

  private static String hash(byte[] bytes) {
    try {
      return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
    } catch (NoSuchAlgorithmException error) {
      throw new IllegalStateException("every Java platform has SHA-256", error);
    }
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof ClaimCheck<?> that
        && uri.equals(that.uri) && sha256.equals(that.sha256) && size == that.size;
  }

  @Override
  public int hashCode() {
    return Objects.hash(uri, sha256, size);
  }

  @Override
  public String toString() {
    return "ClaimCheck[uri=" + uri + ", sha256=" + sha256 + ", size=" + size + "]";
  }
}
