package contracts;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;

/**
 * The types of one contract, for generated code. They are described in text, since a method that built them would be
 * too long for a class file in a large contract.
 */
public final class Types {
  private final Class<?> neighbour;
  private final Map<String, Definition> definitions = new HashMap<>();

  /**
   * Reads the description, and finds the class of each type.
   *
   * @param neighbour a class in the types' package
   * @param json each type, by the name of its class
   */
  public Types(Class<?> neighbour, String json) {
    this.neighbour = neighbour;
    Map<?, ?> all = (Map<?, ?>) Json.tree(json);
    all.forEach((name, it) -> definitions.put((String) name, new Definition(kind(((Map<?, ?>) it).get("is")))));
    all.forEach((name, it) -> fill(definitions.get(name), (Map<?, ?>) it, find((String) name)));
  }

  Definition definition(Class<?> type) {
    return definitions.get(type.getSimpleName());
  }

  private void fill(Definition definition, Map<?, ?> json, Class<?> type) {
    List<?> described = (List<?>) json.get("members");
    var members = new Member[described.size()];
    for (int index = 0; index < members.length; index++) {
      Map<?, ?> member = (Map<?, ?>) described.get(index);
      members[index] = member(member, index, type);
      if (member.get("aliases") instanceof List<?> aliases) {
        for (Object alias : aliases) {
          definition.byName.putIfAbsent((String) alias, members[index]);
        }
      }
    }
    definition.setMembers(members);
    if (definition.kind == Type.Kind.ENUM) {
      definition.defaultSymbol = definition.byName.get(json.get("default"));
      definition.symbols = type.isEnum() ? type.getEnumConstants() : symbols(members, type);
    } else if (type.isRecord()) {
      definition.make = constructor(type);
      RecordComponent[] components = type.getRecordComponents();
      definition.accessors = new Method[components.length];
      for (int index = 0; index < components.length; index++) {
        definition.accessors[index] = components[index].getAccessor();
      }
    } else if (definition.kind == Type.Kind.RECORD) {
      definition.make = unary(type)::apply;
    }
  }

  private Member member(Map<?, ?> json, int index, Class<?> holder) {
    return new Member(
        (String) json.get("name"),
        index,
        ((Number) json.get("number")).intValue(),
        json.get("type") instanceof String type ? type(type) : null,
        json.containsKey("pii"),
        json.containsKey("presence"),
        json.get("default") instanceof String text ? new Member.Default(text) : null,
        json.get("class") instanceof String name ? unary(find(holder.getSimpleName() + "$" + name)) : null);
  }

  /** Spelled as in a contract, with the names of classes, and {@code claim<Body>} for a claim check. */
  private Type type(String text) {
    int open = text.indexOf('<');
    if (open > 0) {
      String word = text.substring(0, open);
      Type item = type(text.substring(open + 1, text.length() - 1));
      return word.equals("claim") ? claimCheck(item.definition()) : new Type(kind(word), 0, 0, item, null);
    }
    if (definitions.containsKey(text)) {
      return Type.of(definitions.get(text));
    }
    String[] parts = text.replace(',', '(').replace(")", "").split("\\(");
    int size = parts.length > 1 ? Integer.parseInt(parts[1]) : 0;
    return new Type(kind(parts[0]), size, parts.length > 2 ? Integer.parseInt(parts[2].strip()) : 0, null, null);
  }

  private Type claimCheck(Definition body) {
    var check = new Definition(Type.Kind.RECORD);
    check.setMembers(new Member[] {part("uri", 0, "string"), part("sha256", 1, "string"), part("size", 2, "int64")});
    check.make = parts -> new ClaimCheck<>(body.root, (String) parts[0], (String) parts[1], (Long) parts[2]);
    return Type.of(check);
  }

  private Member part(String name, int index, String type) {
    return new Member(name, index, index + 1, type(type), false, false, null, null);
  }

  private static Type.Kind kind(Object word) {
    return Type.Kind.valueOf(((String) word).toUpperCase(Locale.ROOT));
  }

  /** An enum with more symbols than Java's can have is a record of its symbol. */
  private static Object[] symbols(Member[] members, Class<?> type) {
    Function<Object, Object> make = unary(type);
    return List.of(members).stream().map(member -> make.apply(member.name())).toArray();
  }

  private Class<?> find(String name) {
    try {
      return Class.forName(neighbour.getPackageName() + "." + name, false, neighbour.getClassLoader());
    } catch (ClassNotFoundException error) {
      throw new IllegalStateException("a generated class is missing", error);
    }
  }

  private static Function<Object, Object> unary(Class<?> type) {
    Function<Object[], Object> make = constructor(type);
    return value -> make.apply(new Object[] {value});
  }

  /** A generated class has one constructor. */
  private static Function<Object[], Object> constructor(Class<?> type) {
    Constructor<?> constructor = type.getDeclaredConstructors()[0];
    constructor.setAccessible(true);
    int count = constructor.getParameterCount();
    MethodHandle handle;
    try {
      handle = MethodHandles.lookup()
          .unreflectConstructor(constructor)
          .asType(MethodType.genericMethodType(count))
          .asSpreader(Object[].class, count);
    } catch (IllegalAccessException error) {
      throw new IllegalStateException(error);
    }
    return values -> {
      try {
        return handle.invokeExact(values);
      } catch (RuntimeException | Error error) {
        throw error;
      } catch (Throwable error) {
        throw new IllegalStateException(error);
      }
    };
  }
}
