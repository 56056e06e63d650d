package dev.respot.gcp.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** A server that answers as a test tells it to, for what the local cloud would never do. */
public final class Loopback implements AutoCloseable {
  private final HttpServer server;

  static {
    // Or else the JDK's server takes 40 ms over each answer.
    System.setProperty("sun.net.httpserver.nodelay", "true");
  }

  public Loopback(HttpHandler handler) throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", handler);
    server.start();
  }

  public static void answer(HttpExchange exchange, int status, String json) throws IOException {
    byte[] bytes = json.getBytes(UTF_8);
    exchange.getResponseHeaders().add("Content-Type", "application/json");
    exchange.getResponseHeaders().add("x-goog-generation", "1");
    exchange.sendResponseHeaders(status, bytes.length);
    exchange.getResponseBody().write(bytes);
    exchange.close();
  }

  public Connection connection() {
    return Connection.toLocalCloud("http://127.0.0.1:" + server.getAddress().getPort(), "token");
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
