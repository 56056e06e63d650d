package dev.respot.gcp.backend;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.Message;
import dev.respot.backend.Boot;
import dev.respot.backend.Unit;
import dev.respot.base.Bundled;
import dev.respot.cloud.Json;
import dev.respot.gcp.client.Protos;
import java.util.Base64;

/** The script that starts the agent. It carries the agent, so the two always match the function. */
public final class StartupScript {
  private static final String TEMPLATE = Bundled.text("gcp/startup.sh");
  private static final String AGENT =
      Base64.getMimeEncoder(120, new byte[] {'\n'}).encodeToString(Bundled.bytes("agent.zip"));

  private StartupScript() {}

  /** For a runner that ends the machine when the script returns. */
  public static String inForeground(Unit unit, Boot boot) {
    return of(unit, boot, "").replace("foreground=no", "foreground=yes");
  }

  public static String abridged(Message request) {
    return abridged(Protos.tree(request));
  }

  /** A request as a person wants to read it. */
  public static String abridged(JsonNode request) {
    return request
        .toPrettyString()
        .replaceAll(
            "(?<=AGENT(?:'|\\\\u0027)\\\\n)[A-Za-z0-9+/=\\\\]{1000,}?(?=AGENT\\\\n)",
            "(the agent)\\\\n");
  }

  /** What the agent reads from {@code RESPOT_BOOT}. */
  public static String settings(Unit unit, Boot boot) {
    ObjectNode settings =
        Json.MAPPER
            .createObjectNode()
            .put("task", boot.task().name())
            .put("uid", boot.task().uid())
            .put("unit", unit.name())
            .put("orders", boot.orders().toString())
            .put("reports", boot.reports().toString())
            .put("reportKey", boot.reportKey())
            .put("pollMillis", boot.poll().toMillis());
    return Base64.getEncoder().encodeToString(settings.toString().getBytes(UTF_8));
  }

  /** The script, which first runs {@code theirs}, a template's own, unless that is empty. */
  public static String of(Unit unit, Boot boot, String theirs) {
    return TEMPLATE
        .replace("@BOOT@", settings(unit, boot))
        .replace("@DOCKER@", boot.needsDocker() ? "yes" : "no")
        .replace("@GPUS@", boot.hasGpus() ? "yes" : "no")
        .replace("@SSD@", boot.usesLocalSsd() ? "yes" : "no")
        .replace("@UID@", boot.task().uid())
        .replace("@THEIRS@", Base64.getEncoder().encodeToString(theirs.getBytes(UTF_8)))
        .replace("@AGENT@", AGENT);
  }
}
