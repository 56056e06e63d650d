package dev.respot.cli.report;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.respot.base.Bundled;
import io.quarkus.qute.Engine;
import io.quarkus.qute.HtmlEscaper;
import io.quarkus.qute.TemplateInstance;
import io.quarkus.qute.Variant;
import java.util.List;

/** The pages' templates, which escape every value (rule 8). */
public final class Templates {
  private static final ObjectMapper PLAIN = new ObjectMapper();

  private final Engine engine =
      Engine.builder()
          .addDefaults()
          .addResultMapper(new HtmlEscaper(List.of(Variant.TEXT_HTML)))
          .build();

  /** They may include one another by these names. */
  public Templates(String... names) {
    for (String name : names) {
      engine.putTemplate(
          name, engine.parse(resource(name + ".html"), Variant.forContentType(Variant.TEXT_HTML)));
    }
  }

  public TemplateInstance named(String name) {
    return engine.getTemplate(name).instance();
  }

  /** As maps and lists, records need not be public for a template to read them. */
  public static Object plain(Object value) {
    return PLAIN.convertValue(value, Object.class);
  }

  public static String resource(String name) {
    return Bundled.text("cli/" + name).replace("\r\n", "\n");
  }
}
