package dev.respot.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;

/** Programs and ports of the computer that the tests run on. */
public final class ThisHost {
  public static final String JAVA =
      Path.of(System.getProperty("java.home"), "bin", "java").toString();

  private ThisHost() {}

  /** Writes a script that stands in for a program. */
  static void install(Path program, String script) {
    try {
      Files.createDirectories(program.getParent());
      assertThat(Files.writeString(program, script).toFile().setExecutable(true)).isTrue();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static int freePort() {
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return free.getLocalPort();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
