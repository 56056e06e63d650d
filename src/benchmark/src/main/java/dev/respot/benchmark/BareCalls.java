package dev.respot.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.cloud.compute.v1.Instance;
import com.google.protobuf.util.JsonFormat;
import dev.respot.cloud.ObjectUri;
import dev.respot.deployment.Paths;
import dev.respot.localcloud.Access;
import dev.respot.localcloud.LocalCloud;
import dev.respot.localcloud.Traffic.Request;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Turns the requests of a relaunch into an event for {@link BareFunction}. */
record BareCalls(LocalCloud cloud) {
  /** The requests again, with the task's record saved as it is, and a VM of another name. */
  String of(List<Request> requests, String task, Instance created) throws IOException {
    ObjectUri uri = new Paths(LocalCloud.DEPLOYMENT).record(task);
    String record = new String(cloud.buckets().read(uri).orElseThrow().bytes(), UTF_8);
    String part = "--part\r\nContent-Type: application/json\r\n\r\n";
    List<String> parts = new ArrayList<>(List.of(cloud.access().token(Access.Caller.FUNCTION)));
    for (Request request : requests) {
      String address = cloud.endpoint() + request.uri();
      parts.add(request.method());
      if (Fleet.isCreate(request)) {
        Instance twin = created.toBuilder().setName(created.getName() + "0").build();
        parts.addAll(
            List.of(
                address.replaceFirst("\\?.*", ""),
                "application/json",
                JsonFormat.printer().omittingInsignificantWhitespace().print(twin)));
      } else if (request.method().equals("POST")) {
        parts.addAll(
            List.of(
                address.replaceFirst("ifGenerationMatch=\\d+&", ""),
                "multipart/related; boundary=part",
                "%s{\"name\":\"%s\"}\r\n%s%s\r\n--part--\r\n"
                    .formatted(part, uri.name(), part, record)));
      } else {
        parts.addAll(List.of(address, "", ""));
      }
    }
    return String.join(BareFunction.SEPARATOR, parts);
  }
}
