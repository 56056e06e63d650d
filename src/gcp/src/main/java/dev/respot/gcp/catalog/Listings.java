package dev.respot.gcp.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.respot.cloud.CloudFault;
import dev.respot.gcp.client.Protos;
import dev.respot.gcp.client.RestCalls;
import java.net.URLEncoder;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Google's paged lists, a page at a time, since the whole of one may not fit in a function. */
record Listings(RestCalls rest) {
  /** Ten times the longest list, so that one which never ends is a fault. */
  private static final int MAX_PAGES = 1000;

  /** {@code path} has a query already. */
  void each(String service, String path, String field, Consumer<JsonNode> visitor) {
    pages(service, path, page -> page.path(field).forEach(visitor));
  }

  /**
   * A Compute list over all zones or regions. The visitor gets each item's zone or region too.
   *
   * @param filter empty for none
   */
  void aggregated(
      String project,
      String kind,
      String filter,
      String fields,
      BiConsumer<String, JsonNode> visitor) {
    String path =
        "/compute/v1/projects/%s/aggregated/%s?maxResults=500&fields=%s%s"
            .formatted(
                project,
                kind,
                encode("nextPageToken,items/*/" + kind + "(" + fields + ")"),
                filter.isEmpty() ? "" : "&filter=" + encode(filter));
    pages(
        "compute",
        path,
        page ->
            page.path("items")
                .properties()
                .forEach(
                    scope ->
                        scope
                            .getValue()
                            .path(kind)
                            .forEach(
                                item -> visitor.accept(Protos.lastPart(scope.getKey()), item))));
  }

  private void pages(String service, String path, Consumer<JsonNode> visitor) {
    String token = "";
    for (int pages = 0; pages == 0 || !token.isEmpty(); pages++) {
      if (pages == MAX_PAGES) {
        throw new CloudFault(CloudFault.Kind.TRANSIENT, path + " has over " + MAX_PAGES + " pages");
      }
      JsonNode page =
          rest.get(service, path + (token.isEmpty() ? "" : "&pageToken=" + encode(token)));
      visitor.accept(page);
      token = page.path("nextPageToken").asText("");
    }
  }

  static String encode(String text) {
    return URLEncoder.encode(text, UTF_8);
  }
}
