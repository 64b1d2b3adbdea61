import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.TimestampProto;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.management.ManagementFactory;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;

/** Times generated code beside Avro's fast generic reader, {@code DynamicMessage} and Jackson's tree. See run.py. */
public final class Benchmark {
  private static final int WARM_ROUNDS = 12;
  private static final int ROUNDS = 21;
  private static final long ROUND_NANOS = 20_000_000;
  private static final String JAVA_STRING = "{\"type\": \"string\", \"avro.java.string\": \"String\"}";
  private static final ObjectMapper JSON = new ObjectMapper();
  /** Keeps the compiler from dropping a result. */
  private static final Object[] KEPT = new Object[64];

  private interface Read {
    Object of(byte[] message) throws Throwable;
  }

  private Benchmark() {}

  public static void main(String[] arguments) throws Throwable {
    Path work = Path.of(arguments[0]);
    for (String kind : List.of("item", "order")) {
      for (String format : List.of("avro", "protobuf", "json")) {
        String name = kind + "_" + format;
        List<String> lines = Files.readAllLines(work.resolve("messages/" + name + ".hex"));
        byte[][] messages = lines.stream().map(HexFormat.of()::parseHex).toArray(byte[][]::new);
        Class<?> type = Class.forName("bench.contracts." + name + ".v1." + capital(kind) + capital(format));
        var signature = MethodType.methodType(Optional.class, byte[].class);
        var decode = MethodHandles.lookup().findStatic(type, "decode", signature);
        Read typed = message -> (Optional<?>) decode.invokeExact(message);
        String schema = Files.readString(work.resolve("generated/avro/" + kind + "-avro-value.avsc"));
        Read bare = switch (format) {
          case "avro" -> avro(schema);
          case "protobuf" -> protobuf(work.resolve("java/descriptors"), name);
          default -> message -> JSON.readTree(message, 5, message.length - 5);
        };
        var readers = new LinkedHashMap<String, Read>();
        readers.put("typed", typed);
        readers.put("bare", bare);
        readers.put("by_hand", message -> exact("", bare.of(message)));
        if (format.equals("avro")) {
          // Unless it is told otherwise, this library alone leaves text as bytes that are not yet decoded.
          readers.put("bare_with_strings", avro(schema.replace("\"string\"", JAVA_STRING)));
        }
        double[] times = medians(messages, readers.values().toArray(Read[]::new));
        var row = JSON.createObjectNode().put("contract", name);
        readers.keySet().forEach(reader -> row.put(reader, Math.round(times[row.size() - 1])));
        System.out.println(row);
      }
    }
  }

  private static String capital(String word) {
    return Character.toUpperCase(word.charAt(0)) + word.substring(1);
  }

  private static Read avro(String text) {
    Schema schema = new Schema.Parser().parse(text);
    var reader = new GenericDatumReader<GenericRecord>(schema, schema, new GenericData().setFastReaderEnabled(true));
    BinaryDecoder reused = DecoderFactory.get().binaryDecoder(new byte[0], null);
    return message -> reader.read(null, DecoderFactory.get().binaryDecoder(message, 10, message.length - 10, reused));
  }

  private static Read protobuf(Path file, String name) throws Exception {
    var files = FileDescriptorSet.parseFrom(Files.readAllBytes(file)).getFileList().stream();
    var own = files.filter(it -> it.getName().endsWith(name + ".proto")).findAny().orElseThrow();
    var imports = new FileDescriptor[] {TimestampProto.getDescriptor()};
    Descriptor type = FileDescriptor.buildFrom(own, imports).getMessageTypes().get(0);
    return message -> DynamicMessage.parseFrom(type, CodedInputStream.newInstance(message, 6, message.length - 6));
  }

  /** What a program would make of the library's value for a field. */
  private static Object exact(String name, Object value) {
    boolean isPrice = name.equals("price");
    boolean isTime = name.endsWith("_at");
    if (value instanceof CharSequence text) {
      return isPrice ? new BigDecimal(text.toString()) : isTime ? Instant.parse(text) : text.toString();
    } else if (value instanceof ByteBuffer bytes) {
      return new BigDecimal(new BigInteger(bytes.array()), 2);
    } else if (value instanceof Long micros && isTime) {
      return Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
    } else if (value instanceof JsonNode node && node.isValueNode()) {
      return node.isTextual() ? exact(name, node.textValue()) : node;
    }
    var parts = new ArrayList<Object>();
    if (value instanceof GenericRecord record) {
      record.getSchema().getFields().forEach(field -> parts.add(exact(field.name(), record.get(field.pos()))));
    } else if (value instanceof DynamicMessage message) {
      for (FieldDescriptor field : message.getDescriptorForType().getFields()) {
        parts.add(exact(field.getName(), message.getField(field)));
      }
      return isTime ? Instant.ofEpochSecond((Long) parts.get(0), (Integer) parts.get(1)) : parts;
    } else if (value instanceof JsonNode node && node.isObject()) {
      node.properties().forEach(entry -> parts.add(exact(entry.getKey(), entry.getValue())));
    } else if (value instanceof Iterable<?> items) {
      items.forEach(item -> parts.add(exact("", item)));
    } else {
      return value;
    }
    return parts;
  }

  /** In the thread's CPU time, with the readers taking turns. */
  private static double[] medians(byte[][] messages, Read... readers) throws Throwable {
    var clock = ManagementFactory.getThreadMXBean();
    var times = new double[readers.length][ROUNDS];
    for (int round = -WARM_ROUNDS; round < ROUNDS; round++) {
      for (int reader = 0; reader < readers.length; reader++) {
        long start = clock.getCurrentThreadCpuTime();
        long count = 0;
        long spent = 0;
        for (; spent < ROUND_NANOS; spent = clock.getCurrentThreadCpuTime() - start) {
          for (int index = 0; index < 1000; index++, count++) {
            KEPT[index % KEPT.length] = readers[reader].of(messages[index % messages.length]);
          }
        }
        times[reader][Math.max(round, 0)] = (double) spent / count;
      }
    }
    return Arrays.stream(times).mapToDouble(it -> Arrays.stream(it).sorted().toArray()[ROUNDS / 2]).toArray();
  }
}
