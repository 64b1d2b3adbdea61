package contracts;

/**
 * A record in Protobuf. For generated code.
 *
 * @param <T> the record
 */
public final class ProtobufRoot<T> extends Root<T> {
  /**
   * Describes the record.
   *
   * @param types those of its contract
   * @param record its class
   * @param framing what precedes its bytes
   */
  public ProtobufRoot(Types types, Class<T> record, Framing framing) {
    super(types, record, framing);
  }

  @Override
  Object read(byte[] bytes, int start) {
    return new ProtobufReader(bytes).read(type, start);
  }
}
