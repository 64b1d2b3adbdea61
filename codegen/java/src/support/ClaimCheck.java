package contracts;

import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Stands in an event for a body that is stored elsewhere. No bytes but those of its size and hash are decoded for it.
 *
 * @param <B> the body, whose {@code value} has the field's declared type
 */
public final class ClaimCheck<B> {
  /** Where the producer keeps its bodies. */
  @FunctionalInterface
  public interface Store {
    /**
     * {@return the bytes that are stored under a URI, or null if there are none}
     *
     * @param uri that of a body, or of a body's schema
     * @throws Exception if there is no answer now; fetching then fails as {@code UNAVAILABLE}
     */
    byte[] get(String uri) throws Exception;
  }

  /** Admits only what a store can safely make a path of, since the URI comes from the event. */
  private static final Pattern BODY_URI = Pattern.compile("(eventpact://\\w[\\w.]*/)[0-9a-f]{64}");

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
   * Reads the body, verifies its size and hash, and decodes it, whichever revision wrote it.
   *
   * @param store is asked for the body, and for the schema beside it if a newer revision wrote it in Avro
   * @return its record
   * @throws DecodeException if the store fails or lacks it, its size or hash is not this check's, or it cannot be read
   */
  public B fetch(Store store) {
    Matcher parts = BODY_URI.matcher(uri);
    if (!parts.matches()) {
      throw DecodeException.malformed("the claim check's URI is not that of a body");
    }
    byte[] bytes = get(store, uri);
    if (bytes == null) {
      throw new DecodeException(DecodeException.Kind.MISSING_BODY, "the store has no " + uri, null);
    }
    if (bytes.length != size || !hash(bytes).equals(sha256)) {
      throw DecodeException.malformed("the body's size or hash is not the claim check's");
    }
    Framing.Frame frame = root.framing.read(bytes, null);
    Root.Reader reader = root.known(frame.writer());
    if (reader == null) {
      long fingerprint = ((SchemaId.Fingerprint) frame.writer()).value();
      String name = parts.group(1) + HexFormat.of().toHexDigits(fingerprint) + ".avsc";
      byte[] schema = get(store, name);
      if (schema == null) {
        throw DecodeException.unknownSchema(
            "the store has no " + name + ", which is the body's schema; the producer must store it");
      }
      reader = root.resolve(frame.writer(), new String(schema, StandardCharsets.UTF_8));
    }
    return root.record.cast(reader.read(bytes, frame.start()));
  }

  private static byte[] get(Store store, String uri) {
    try {
      return store.get(uri);
    } catch (Exception error) {
      if (error instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      String reason = "the store threw " + error.getClass().getName() + " for " + uri;
      throw new DecodeException(DecodeException.Kind.UNAVAILABLE, reason, error);
    }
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
