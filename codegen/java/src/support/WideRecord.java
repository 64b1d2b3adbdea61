package contracts;

import java.util.Arrays;
import java.util.StringJoiner;

/** A record with more fields than a Java constructor can take. Only generated code extends it. */
public abstract class WideRecord {
  private final Definition definition;
  final Object[] values;

  /**
   * Takes the values that a decoder read.
   *
   * @param types those of its contract
   * @param values in the contract's order
   */
  protected WideRecord(Types types, Object[] values) {
    this.definition = types.definition(getClass());
    this.values = values;
  }

  /**
   * {@return the value of a field}
   *
   * @param <T> its type
   * @param index its place in the contract
   */
  @SuppressWarnings("unchecked")
  protected final <T> T get(int index) {
    return (T) values[index];
  }

  @Override
  public final boolean equals(Object other) {
    return other instanceof WideRecord that && getClass() == that.getClass() && Arrays.equals(values, that.values);
  }

  @Override
  public final int hashCode() {
    return Arrays.hashCode(values);
  }

  @Override
  public final String toString() {
    var text = new StringJoiner(", ", getClass().getSimpleName() + "[", "]");
    for (Member field : definition.members) {
      text.add(field.name() + "=" + (field.isPii() ? "<pii>" : values[field.index()]));
    }
    return text.toString();
  }
}
