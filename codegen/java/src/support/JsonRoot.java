package contracts;

/**
 * A record in JSON. For generated code.
 *
 * @param <T> the record
 */
public final class JsonRoot<T> extends Root<T> {
  /**
   * Describes the record.
   *
   * @param types those of its contract
   * @param record its class
   * @param framing what precedes its bytes
   */
  public JsonRoot(Types types, Class<T> record, Framing framing) {
    super(types, record, framing);
  }

  @Override
  Object read(byte[] bytes, int start) {
    return JsonReader.read(type, bytes, start);
  }
}
