package dev.respot.localcloud;

import dev.respot.base.BadInput;
import dev.respot.cloud.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/**
 * The file {@code ready} in a running local cloud's folder: all that a client needs. Only its owner
 * can read it, since the tokens let anyone run commands.
 *
 * @param token an operator's, with the permissions that Terraform gives operators
 * @param ownerToken the project owner's, for gcloud and other tools
 */
public record Ready(
    String endpoint, String project, String deployment, String token, String ownerToken) {
  static final String FILE = "ready";

  public static Ready read(Path folder) {
    Path file = folder.resolve(FILE);
    try {
      return Json.read(Files.readAllBytes(file), Ready.class, file);
    } catch (IOException e) {
      throw new BadInput(
          "no local cloud is running in %s; start one with: respot local --dir %s"
              .formatted(folder, folder),
          e);
    }
  }

  void write(Path folder) throws IOException {
    Path temporary = Files.createTempFile(folder, FILE, null);
    Files.write(temporary, Json.bytes(this));
    Files.move(temporary, folder.resolve(FILE), StandardCopyOption.ATOMIC_MOVE);
  }
}
