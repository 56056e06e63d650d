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
import java.util.Locale;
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
    // The build gives every test respot.root, which is no setting of the function.
    settings.put("smallrye.config.mapping.validate-unknown", "false");
    cloud
        .functionEnvironment()
        .forEach(
            (name, value) ->
                settings.put(
                    name.toLowerCase(Locale.ROOT).replace('_', '-').replaceFirst("-", "."), value));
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
