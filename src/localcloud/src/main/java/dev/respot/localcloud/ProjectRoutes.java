package dev.respot.localcloud;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.respot.cloud.Json;
import dev.respot.cloud.Messages;
import dev.respot.cloudmodel.Denial;
import dev.respot.deployment.Deployment;
import io.vertx.ext.web.Router;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;

/**
 * What a project has besides machines and objects: the log sink, and the secrets and instance
 * templates that the user puts in the cloud's folder.
 */
record ProjectRoutes(Path folder, Access access) {
  void mount(Router router) {
    router
        .get(ComputeRoutes.PROJECT + "/global/instanceTemplates/:name")
        .handler(Call.handler(this::template));
    router.get("/v2/projects/:project/sinks/:name").handler(Call.handler(this::sink));
    router
        .getWithRegex("/v1/projects/[^/]+/secrets/(?<name>[^/]+)/versions/[^/:]+:access")
        .handler(Call.handler(this::secret));
  }

  private void template(Call call) {
    access.onProject(call.caller(), "compute.instanceTemplates.get", call.path("project"));
    call.reply(Call.parse(read("templates", call.path("name"), ".json")));
  }

  private void sink(Call call) {
    Deployment deployment = LocalCloud.DEPLOYMENT;
    access.onProject(call.caller(), "logging.sinks.get", call.path("project"));
    if (!call.path("name").equals(deployment.sink())) {
      throw Denial.notFound(call.path("name"));
    }
    call.reply(
        Json.MAPPER
            .createObjectNode()
            .put(
                "destination", "pubsub.googleapis.com/" + deployment.topic(Messages.Topic.EVENTS)));
  }

  private void secret(Call call) {
    // Any secret is taken to be on the list from which its caller is granted.
    String list = call.caller() == Access.Caller.FUNCTION ? "secret:webhook" : "secret";
    access.require(call.caller(), "secretmanager.versions.access", list, "");
    ObjectNode version = Json.MAPPER.createObjectNode();
    version
        .putObject("payload")
        .put("data", Base64.getEncoder().encodeToString(read("secrets", call.path("name"), "")));
    call.reply(version);
  }

  private byte[] read(String kind, String name, String extension) {
    try {
      if (name.matches("[-\\w]+")) {
        return Files.readAllBytes(folder.resolve(kind).resolve(name + extension));
      }
    } catch (IOException e) {
      // Told below, with where the file belongs.
    }
    throw Denial.notFound(folder.resolve(kind) + "/" + name + extension);
  }
}
