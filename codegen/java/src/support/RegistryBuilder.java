package contracts;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.Base64;
import java.util.Objects;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** The settings of a {@link Registry}. No exception quotes a secret. */
public final class RegistryBuilder {
  private final String url;
  private String login;
  private String token;
  private String context = "";
  private SSLContext tls;
  private Duration timeout = Duration.ofSeconds(15);

  RegistryBuilder(String url) {
    this.url = url;
  }

  /** Null if it is not set, or empty. A secret that was read from a file often ends with its line. */
  static String variable(String name) {
    String value = Objects.toString(System.getenv("EVENTPACT_REGISTRY_" + name), "").replaceFirst("[\r\n]+\\z", "");
    return value.isEmpty() ? null : value;
  }

  /**
   * Takes those of {@code EVENTPACT_REGISTRY_USER}, {@code _PASSWORD}, {@code _TOKEN}, {@code _CA} and {@code _CONTEXT}
   * that are set and not empty.
   *
   * @return these settings
   * @throws IllegalArgumentException if the CA's file cannot be read
   */
  public RegistryBuilder environment() {
    if (variable("USER") != null || variable("PASSWORD") != null) {
      basicAuth(Objects.toString(variable("USER"), ""), Objects.toString(variable("PASSWORD"), ""));
    }
    token = Objects.toString(variable("TOKEN"), token);
    context = Objects.toString(variable("CONTEXT"), context);
    return variable("CA") == null ? this : sslContext(trusting(variable("CA")));
  }

  /**
   * Sets basic authentication, such as an API key and its secret.
   *
   * @param user the user
   * @param password the password
   * @return these settings
   */
  public RegistryBuilder basicAuth(String user, String password) {
    login = user + ":" + password;
    return this;
  }

  /**
   * Sets bearer authentication.
   *
   * @param token the token
   * @return these settings
   */
  public RegistryBuilder bearerAuth(String token) {
    this.token = token;
    return this;
  }

  /**
   * Sets the context that holds the subjects and ids, where the registry has contexts.
   *
   * @param name its name
   * @return these settings
   */
  public RegistryBuilder context(String name) {
    context = name;
    return this;
  }

  /**
   * Sets the certificates to trust and to present, in place of the platform's.
   *
   * @param tls those
   * @return these settings
   */
  public RegistryBuilder sslContext(SSLContext tls) {
    this.tls = tls;
    return this;
  }

  /**
   * Sets how long each attempt may take.
   *
   * @param timeout 15 seconds by default
   * @return these settings
   */
  public RegistryBuilder timeout(Duration timeout) {
    this.timeout = timeout;
    return this;
  }

  /**
   * Checks the settings. It sends nothing.
   *
   * @return the registry
   * @throws IllegalArgumentException if they cannot be used
   */
  public Registry build() {
    URI address = address();
    String port = address.getPort() < 0 ? "" : ":" + address.getPort();
    String path = address.getRawPath().replaceFirst("/*$", "/");
    String base = address.getScheme() + "://" + address.getHost() + port + path;
    // A redirect could take the credentials to another host.
    var client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1);
    client.followRedirects(HttpClient.Redirect.NEVER);
    if (tls != null) {
      client.sslContext(tls);
    }
    var http = new RegistryHttp(client.build(), base, authorization(address.getUserInfo()), timeout);
    String name = context.replaceAll("^[.:]+|[.:]+$", "");
    return new Registry(http, name.isEmpty() ? "" : ":." + name + ":");
  }

  /** An {@code @} in the path, or a query, is a password that was not encoded. */
  private URI address() {
    try {
      var address = new URI(url.strip());
      if (address.getHost() != null && String.valueOf(address.getScheme()).matches("(?i)https?")
          && address.getQuery() == null && address.getFragment() == null && !address.getPath().contains("@")) {
        return address;
      }
    } catch (URISyntaxException error) {
      // Its message quotes the URL.
    }
    throw new IllegalArgumentException("the registry's URL must be http:// or https://, a host with no underscore and"
        + " at most a path; percent-encode a password in it, or set EVENTPACT_REGISTRY_PASSWORD");
  }

  private String authorization(String inUrl) {
    String pair = login != null || inUrl == null ? login : inUrl.contains(":") ? inUrl : inUrl + ":";
    if (token == null) {
      return pair == null ? null : "Basic " + Base64.getEncoder().encodeToString(pair.getBytes(UTF_8));
    }
    if (pair != null) {
      throw new IllegalArgumentException("the registry has both a password and a token; give one");
    }
    if (!token.matches("[ -~]*")) {
      throw new IllegalArgumentException("the registry's token holds a character that HTTP forbids");
    }
    return "Bearer " + token;
  }

  /** The path is not shown, since a variable meant for it may hold something else. */
  private static SSLContext trusting(String file) {
    try (InputStream pem = Files.newInputStream(Path.of(file))) {
      KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
      store.load(null, null);
      for (Certificate certificate : CertificateFactory.getInstance("X.509").generateCertificates(pem)) {
        store.setCertificateEntry("authority " + store.size(), certificate);
      }
      if (store.size() == 0) {
        throw new CertificateException();
      }
      var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(store);
      var tls = SSLContext.getInstance("TLS");
      tls.init(null, trust.getTrustManagers(), null);
      return tls;
    } catch (IOException | GeneralSecurityException | InvalidPathException error) {
      throw new IllegalArgumentException("EVENTPACT_REGISTRY_CA must name a readable file of PEM certificates");
    }
  }
}
