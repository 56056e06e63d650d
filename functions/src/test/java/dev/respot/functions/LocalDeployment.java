package dev.respot.functions;

import dev.respot.localcloud.Folders;
import dev.respot.localcloud.LocalCloud;
import dev.respot.localcloud.LocalOptions;
import io.quarkus.test.common.QuarkusTestResourceLifecycleManager;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** A local cloud that delivers nothing, and the variables that point the function at it. */
public class LocalDeployment implements QuarkusTestResourceLifecycleManager {
  private Path folder;
  private LocalCloud cloud;

  @Override
  public Map<String, String> start() {
    try {
      folder = Files.createTempDirectory("respot-functions");
      cloud = new LocalCloud(folder, LocalOptions.DEFAULT);
      cloud.open((topic, message) -> {});
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Map<String, String> settings = new HashMap<>(Map.of("quarkus.funqy.export", "onCommand"));
    settings.putAll(cloud.functionEnvironment());
    return settings;
  }

  @Override
  public void stop() {
    try {
      cloud.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Folders.delete(folder);
  }
}
