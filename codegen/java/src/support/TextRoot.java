package contracts;

import java.util.List;

/**
 * A key under {@code key_format: text}: the text of its only field, or a JSON array of several. For generated code.
 *
 * @param <T> the key's record
 */
public final class TextRoot<T> extends Root<T> {
  /**
   * Describes the key.
   *
   * @param types those of its contract
   * @param record its class
   */
  public TextRoot(Types types, Class<T> record) {
    super(types, record, Framing.NONE);
  }

  @Override
  Object read(byte[] bytes, int start) {
    Member[] fields = type.definition().members;
    String text = Utf8.decode(bytes, start, bytes.length - start);
    Object given = fields.length == 1 ? List.of(text) : Json.tree(text);
    if (!(given instanceof List<?> parts && parts.size() == fields.length
        && parts.stream().allMatch(TextRoot::isPart))) {
      throw DecodeException.malformed("not a JSON array of " + fields.length + " strings and integers");
    }
    var values = new Object[fields.length];
    for (Member field : fields) {
      try {
        values[field.index()] = Text.parse(field.type(), Utf8.whole(parts.get(field.index()).toString()));
      } catch (DecodeException error) {
        throw error.within(field);
      }
    }
    return type.definition().make.apply(values);
  }

  private static boolean isPart(Object part) {
    return part instanceof String || part instanceof Integer || part instanceof Long;
  }
}
