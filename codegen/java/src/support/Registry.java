package contracts;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URLEncoder;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.apache.avro.Schema;
import org.apache.avro.SchemaNormalization;

/**
 * Looks schemas up through Confluent's registry API, which Karapace, Redpanda and Apicurio also speak. Each is fetched
 * once, also when many threads miss it together.
 */
public final class Registry implements SchemaLookup {
  /** How long a schema that the registry lacks is not asked for again. */
  private static final long UNKNOWN_FOR = TimeUnit.SECONDS.toNanos(5);
  private static final int MAX_UNKNOWN = 1024;
  private static SchemaLookup environment;

  private final RegistryHttp http;
  private final String context;
  /** Those that were found, or are being fetched. This map is the lock of both. */
  private final Map<Question, FutureTask<Optional<String>>> schemas = new HashMap<>();
  /** When the registry lacked each, oldest first. */
  private final Map<Question, Long> unknown = new LinkedHashMap<>();

  /** The subject is empty unless the id is a fingerprint. */
  private record Question(SchemaId id, String subject) {}

  Registry(RegistryHttp http, String context) {
    this.http = http;
    this.context = context;
  }

  /**
   * {@return the settings of a registry}
   *
   * @param url its address, which may have a path, and a user and password
   */
  public static RegistryBuilder builder(String url) {
    return new RegistryBuilder(url);
  }

  /** Bad settings fail only the messages that need the registry. */
  static synchronized SchemaLookup fromEnvironment() {
    if (environment == null) {
      String url = RegistryBuilder.variable("URL");
      try {
        environment = url == null ? NONE : builder(url).environment().build();
      } catch (IllegalArgumentException error) {
        return (id, subject) -> {
          throw new IOException(error.getMessage());
        };
      }
    }
    return environment;
  }

  @Override
  public Optional<String> find(SchemaId id, Optional<String> subject) throws IOException {
    boolean isFingerprint = id instanceof SchemaId.Fingerprint;
    if (isFingerprint && subject.isEmpty()) {
      return Optional.empty();
    }
    var question = new Question(id, isFingerprint ? subject.get() : "");
    FutureTask<Optional<String>> task;
    synchronized (schemas) {
      Long since = unknown.get(question);
      if (since != null && System.nanoTime() - since < UNKNOWN_FOR) {
        return Optional.empty();
      }
      task = schemas.computeIfAbsent(question, unused -> new FutureTask<>(() -> fetchAndRemember(question)));
    }
    // Only the first caller runs it.
    task.run();
    try {
      return task.get();
    } catch (ExecutionException error) {
      throw new IOException(error.getCause().getMessage(), error.getCause());
    } catch (InterruptedException error) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("the thread was interrupted");
    }
  }

  private Optional<String> fetchAndRemember(Question question) throws IOException {
    Optional<String> schema = null;
    try {
      schema = fetch(question);
      return schema;
    } finally {
      synchronized (schemas) {
        unknown.remove(question);
        if (schema == null || schema.isEmpty()) {
          schemas.remove(question);
        }
        if (schema != null && schema.isEmpty()) {
          unknown.put(question, System.nanoTime());
          if (unknown.size() > MAX_UNKNOWN) {
            unknown.remove(unknown.keySet().iterator().next());
          }
        }
      }
    }
  }

  private Optional<String> fetch(Question question) throws IOException {
    String query = context.isEmpty() ? "" : "?subject=" + escaped(context);
    if (question.id instanceof SchemaId.Id id) {
      return schema("schemas/ids/" + id.value() + query);
    }
    if (question.id instanceof SchemaId.Guid guid) {
      return schema("schemas/guids/" + guid.value() + query);
    }
    // A subject that names its context keeps it.
    String subject = (question.subject.startsWith(":.") ? "" : context) + question.subject;
    String path = "subjects/" + escaped(subject) + "/versions";
    long wanted = ((SchemaId.Fingerprint) question.id).value();
    for (int version : http.get(path, Registry::newestFirst).orElse(List.of())) {
      Optional<String> text = schema(path + "/" + version);
      Schema schema = text.map(AvroRoot::parse).orElse(null);
      if (schema != null && SchemaNormalization.parsingFingerprint64(schema) == wanted) {
        return text;
      }
    }
    return Optional.empty();
  }

  private Optional<String> schema(String path) throws IOException {
    return http.get(
        path, json -> json instanceof Map<?, ?> it && it.get("schema") instanceof String text ? text : null);
  }

  private static List<Integer> newestFirst(Object json) {
    if (json instanceof List<?> versions && versions.stream().allMatch(Integer.class::isInstance)) {
      return versions.stream().map(Integer.class::cast).sorted(Comparator.reverseOrder()).toList();
    }
    return null;
  }

  private static String escaped(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20").replace("%3A", ":");
  }
}
