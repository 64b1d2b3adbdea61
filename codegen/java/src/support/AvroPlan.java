package contracts;

import static contracts.DecodeException.malformed;

import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.avro.Schema;

/**
 * Avro's schema resolution, as steps that make the generated types. Parts that do not match fail only where an event
 * has them.
 */
final class AvroPlan {
  interface Step {
    Object read(AvroInput input);
  }

  /** By the writer's schema, and then the reader's type: claim checks share a schema, and differ in their bodies. */
  private final Map<Schema, Map<Definition, Step>> records = new IdentityHashMap<>();

  static Step mismatch(Schema from, Schema to) {
    return failure("`" + from.getFullName() + "` was written, and the reader needs `" + to.getFullName() + "`");
  }

  static Step failure(String reason) {
    return input -> {
      throw malformed(reason);
    };
  }

  /** {@code first} is the branch that the reader's union has first, as a field's default makes it, or null. */
  synchronized Step step(Schema from, Schema to, Type type, String first) {
    if (from.isUnion()) {
      Step[] arms = from.getTypes().stream().map(arm -> step(arm, to, type, first)).toArray(Step[]::new);
      return input -> arms[input.readIndex(arms.length)].read(input);
    }
    if (to.isUnion()) {
      return toUnion(from, to.getTypes(), type, first);
    }
    boolean isAlike = from.getType() == to.getType() && from.getName().equals(to.getName());
    return switch (to.getType()) {
      case RECORD -> isAlike ? record(from, to, type) : mismatch(from, to);
      case ENUM -> isAlike ? symbols(from.getEnumSymbols(), type.definition()) : mismatch(from, to);
      case ARRAY ->
          isAlike ? list(step(from.getElementType(), to.getElementType(), type.item(), null)) : mismatch(from, to);
      case MAP -> isAlike ? map(step(from.getValueType(), to.getValueType(), type.item(), null)) : mismatch(from, to);
      default -> AvroScalars.step(from, to, type);
    };
  }

  synchronized Step record(Schema from, Schema to, Type type) {
    return records
        .computeIfAbsent(from, unused -> new IdentityHashMap<>())
        .computeIfAbsent(type.definition(), unused -> new AvroRecord(this, from, to, type.definition()));
  }

  private Step toUnion(Schema from, List<Schema> arms, Type type, String first) {
    Schema arm = armFor(from, arms);
    if (arm == null) {
      return failure("`" + from.getFullName() + "` was written, and the reader has no such branch");
    }
    if (arm.getType() == Schema.Type.NULL) {
      return input -> Optional.empty();
    }
    Type required = type.required();
    Step step = required.kind() == Type.Kind.UNION
        ? branch(from, arm, branchOf(arm, arms, required.definition(), first))
        : step(from, arm, required, null);
    return required == type ? step : input -> Optional.of(step.read(input));
  }

  /** The same type comes before one that only shares its unqualified name, and that before a promotion. */
  private static Schema armFor(Schema from, List<Schema> arms) {
    Schema best = null;
    int least = 3;
    for (Schema arm : arms) {
      int distance = AvroScalars.promotes(from.getType(), arm.getType()) ? 2 : 3;
      if (from.getType() == arm.getType() && from.getName().equals(arm.getName())) {
        distance = from.getFullName().equals(arm.getFullName()) ? 0 : 1;
      }
      if (distance < least) {
        best = arm;
        least = distance;
      }
    }
    return best;
  }

  private static Member branchOf(Schema arm, List<Schema> arms, Definition union, String first) {
    var branches = new ArrayList<>(List.of(union.members));
    if (first != null) {
      branches.add(0, branches.remove(union.byName.get(first).index()));
    }
    long before = arms.stream().takeWhile(it -> it != arm).filter(it -> it.getType() != Schema.Type.NULL).count();
    return branches.get((int) before);
  }

  private Step branch(Schema from, Schema arm, Member branch) {
    Step step = step(from, arm, branch.type(), null);
    return input -> {
      try {
        return branch.make().apply(step.read(input));
      } catch (DecodeException error) {
        throw error.within(branch);
      }
    };
  }

  private static Step symbols(List<String> written, Definition definition) {
    Member[] known = written.stream().map(definition.byName::get).toArray(Member[]::new);
    return input -> definition.symbol(known[input.readIndex(known.length)]);
  }

  private static Step list(Step item) {
    return input -> {
      var list = new ArrayList<Object>();
      for (long left = input.readBlock(); left > 0; left = left > 1 ? left - 1 : input.readBlock()) {
        try {
          list.add(item.read(input));
        } catch (DecodeException error) {
          throw error.withinItem(list.size());
        }
      }
      return Collections.unmodifiableList(list);
    };
  }

  private static Step map(Step value) {
    return input -> {
      var map = new LinkedHashMap<String, Object>();
      for (long left = input.readBlock(); left > 0; left = left > 1 ? left - 1 : input.readBlock()) {
        String key = input.readString();
        try {
          map.put(key, value.read(input));
        } catch (DecodeException error) {
          throw error.withinEntry(key);
        }
      }
      return Collections.unmodifiableMap(map);
    };
  }
}
