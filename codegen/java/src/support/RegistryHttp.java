package contracts;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import javax.net.ssl.SSLException;

/**
 * HTTP for the registry, with bounded time, size and retries. A server may echo a secret, so its words are never shown.
 *
 * @param base without credentials, and with a slash at its end
 * @param authorization the header's value, or null
 */
record RegistryHttp(HttpClient client, String base, String authorization, Duration timeout) {
  private static final int MAX_REPLY_MB = 16;
  private static final int RETRIES = 3;
  private static final long FIRST_PAUSE_MILLIS = 200;
  private static final Set<Integer> PASSING_FAULTS = Set.of(408, 429, 500, 502, 503, 504);

  /** The status is 0 if there was no whole answer, and {@code fault} then says why. */
  private record Reply(int status, Object json, String fault, boolean mayPass) {}

  /** Nothing if the registry says that it lacks this. {@code read} gives null for JSON of another shape. */
  <T> Optional<T> get(String path, Function<Object, T> read) throws IOException {
    Reply reply;
    try {
      reply = attempt(path);
      for (int retry = 0; retry < RETRIES && reply.mayPass; retry++) {
        Thread.sleep(FIRST_PAUSE_MILLIS << retry);
        reply = attempt(path);
      }
    } catch (InterruptedException error) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("the thread was interrupted");
    }
    T value = reply.status / 100 == 2 ? read.apply(reply.json) : null;
    // A wrong URL's 404 has no such code.
    boolean isAbsent = reply.status == 404 && reply.json instanceof Map<?, ?> json
        && json.get("error_code") instanceof Integer code && code >= 40401 && code <= 40409;
    if (value == null && !isAbsent) {
      throw new IOException("GET " + base + path + ": " + reply.fault);
    }
    return Optional.ofNullable(value);
  }

  private Reply attempt(String path) throws InterruptedException {
    var request = HttpRequest.newBuilder(URI.create(base + path));
    request.header("Accept", "application/vnd.schemaregistry.v1+json");
    if (authorization != null) {
      request.header("Authorization", authorization);
    }
    var body = new ByteArrayOutputStream();
    var answer = new CompletableFuture<HttpResponse<Void>>();
    var exchange = client.sendAsync(request.build(), HttpResponse.BodyHandlers.ofByteArrayConsumer(part -> {
      part.filter(unused -> !answer.isDone()).ifPresent(body::writeBytes);
      if (body.size() > MAX_REPLY_MB << 20) {
        answer.complete(null);
      }
    }));
    exchange.whenComplete((response, error) -> {
      if (error == null) {
        answer.complete(response);
      } else {
        answer.completeExceptionally(error);
      }
    });
    try {
      // A request's own timeout ends with the headers.
      HttpResponse<Void> response = answer.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
      if (response == null) {
        return new Reply(0, null, "the reply is longer than " + MAX_REPLY_MB + " MB", false);
      }
      int status = response.statusCode();
      String fault = "the registry answered " + status + hint(status);
      return new Reply(status, Json.tree(body.toString(UTF_8)), fault, PASSING_FAULTS.contains(status));
    } catch (TimeoutException error) {
      return new Reply(0, null, "no answer within " + timeout.toMillis() + " ms", true);
    } catch (ExecutionException error) {
      if (error.getCause() instanceof SSLException refusal) {
        return new Reply(0, null, "TLS failed: " + refusal.getMessage(), false);
      }
      boolean isClosed = error.getCause() instanceof ConnectException;
      return new Reply(0, null, isClosed ? "cannot connect" : "the connection failed before a whole answer", true);
    } finally {
      exchange.cancel(true);
    }
  }

  private static String hint(int status) {
    return switch (status / 100) {
      case 2 -> "; that is not a schema registry's reply, so check the URL";
      case 3 -> "; give the URL that it redirects to";
      default -> status == 404 ? "; check the URL's path"
          : status == 401 || status == 403 ? "; check the credentials" : "";
    };
  }

  /** A record's own would show the credentials. */
  @Override
  public String toString() {
    return base;
  }
}
