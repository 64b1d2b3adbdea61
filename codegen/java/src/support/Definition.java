package contracts;

import com.fasterxml.jackson.core.io.SerializedString;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** A record, an enum or a union. {@link Types} fills it in after it is made, because types refer to each other. */
final class Definition {
  /** Of records inside each other. */
  private static final int MAX_DEPTH = 100;

  final Type.Kind kind;
  /** It has the fields' aliases too. */
  final Map<String, Member> byName = new HashMap<>();
  Member[] members;
  private Member[] byNumber;
  private int[] numbers;

  /** Makes a record from its fields' values. */
  Function<Object[], Object> make;
  Method[] accessors;
  SerializedString[] jsonNames;
  /** Present if the record is decoded by itself. */
  Root<?> root;

  /** An enum's values, in the order of its members. */
  Object[] symbols;
  /** What a symbol that is not known reads as, or null. */
  Member defaultSymbol;

  Definition(Type.Kind kind) {
    this.kind = kind;
  }

  /** The depth below one more record. */
  static int deeper(int depth) {
    if (depth == MAX_DEPTH) {
      throw DecodeException.malformed("records nest more than " + MAX_DEPTH + " deep");
    }
    return depth + 1;
  }

  void setMembers(Member[] members) {
    this.members = members;
    byNumber = members.clone();
    Arrays.sort(byNumber, Comparator.comparingInt(Member::number));
    numbers = new int[members.length];
    jsonNames = new SerializedString[members.length];
    for (int index = 0; index < members.length; index++) {
      numbers[index] = byNumber[index].number();
      jsonNames[index] = new SerializedString(members[index].name());
      byName.put(members[index].name(), members[index]);
    }
  }

  /** Null if no member has this Protobuf number. */
  Member numbered(int number) {
    int index = Arrays.binarySearch(numbers, number);
    return index < 0 ? null : byNumber[index];
  }

  /** The enum's value for a member, or its default for null. */
  Object symbol(Member known) {
    if (known == null && defaultSymbol == null) {
      throw DecodeException.malformed("the symbol is unknown, and the enum has no default");
    }
    return symbols[(known == null ? defaultSymbol : known).index()];
  }

  Object valueOf(Member field, Object record) {
    try {
      return record instanceof WideRecord wide ? wide.values[field.index()] : accessors[field.index()].invoke(record);
    } catch (ReflectiveOperationException error) {
      throw new IllegalStateException(error);
    }
  }

  List<String> changedFields(Object before, Object after) {
    var names = new ArrayList<String>();
    for (Member field : members) {
      if (!valueOf(field, before).equals(valueOf(field, after))) {
        names.add(field.name());
      }
    }
    return List.copyOf(names);
  }
}
