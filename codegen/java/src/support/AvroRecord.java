package contracts;

import java.util.ArrayList;
import java.util.Optional;
import org.apache.avro.Schema;

/** Reads a writer's record as the reader's. It is planned when an event first has it, since records may recur. */
final class AvroRecord implements AvroPlan.Step {
  /** One of the writer's fields, or a default. {@code field} is null where the value is skipped. */
  private record Part(Member field, AvroPlan.Step step, String name) {}

  private final AvroPlan plan;
  private final Schema from;
  private final Schema to;
  private final Definition definition;
  private volatile Part[] planned;

  AvroRecord(AvroPlan plan, Schema from, Schema to, Definition definition) {
    this.plan = plan;
    this.from = from;
    this.to = to;
    this.definition = definition;
  }

  @Override
  public Object read(AvroInput input) {
    Part[] parts = planned;
    if (parts == null) {
      planned = parts = parts();
    }
    input.spend(parts.length);
    input.depth = Definition.deeper(input.depth);
    var values = new Object[definition.members.length];
    for (Part part : parts) {
      try {
        Object value = part.step.read(input);
        if (part.field != null) {
          values[part.field.index()] = value;
        }
      } catch (DecodeException error) {
        throw part.field == null ? error.withinField(part.name) : error.within(part.field);
      }
    }
    input.depth--;
    return definition.make.apply(values);
  }

  private Part[] parts() {
    var parts = new ArrayList<Part>();
    var isFilled = new boolean[definition.members.length];
    for (Schema.Field written : from.getFields()) {
      Member field = definition.byName.get(written.name());
      // An alias counts only if the writer lacks the name itself. Of two aliases the first is read.
      boolean isRead = field != null && !isFilled[field.index()]
          && (field.name().equals(written.name()) || from.getField(field.name()) == null);
      if (isRead) {
        isFilled[field.index()] = true;
        Schema wanted = to.getFields().get(field.index()).schema();
        parts.add(new Part(field, plan.step(written.schema(), wanted, field.type(), firstBranch(field)), null));
      } else {
        parts.add(new Part(null, input -> skip(input, written.schema()), written.name()));
      }
    }
    for (Member field : definition.members) {
      if (!isFilled[field.index()]) {
        if (!to.getFields().get(field.index()).hasDefaultValue()) {
          throw DecodeException.missing().within(field);
        }
        parts.add(new Part(field, input -> field.fallback(), null));
      }
    }
    return parts.toArray(Part[]::new);
  }

  private static Object skip(AvroInput input, Schema schema) {
    input.skip(schema, 0);
    return null;
  }

  private static String firstBranch(Member field) {
    if (field.defaultValue() == null || field.type().required().kind() != Type.Kind.UNION) {
      return null;
    }
    Object value = field.fallback();
    return ((Branch) (value instanceof Optional<?> optional ? optional.orElseThrow() : value)).branch();
  }
}
