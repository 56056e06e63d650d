package dev.respot.task.file;

import static dev.respot.task.file.ValueType.STRING;
import static dev.respot.task.file.ValueType.TEXT;
import static dev.respot.task.file.ValueType.listOf;
import static dev.respot.task.file.ValueType.sectionOr;

import dev.respot.task.Program;
import dev.respot.task.file.yaml.Field;
import dev.respot.task.file.yaml.Field.Section;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Declares and reads {@code image}. */
final class ImageKeys {

  private static final KeyGroup KEYS = new KeyGroup();
  static final Key<String> NAME =
      KEYS.add(
          Key.of(
                  "name",
                  STRING.readBy(ImageKeys::name),
                  "The image, like `pytorch/pytorch:latest`.")
              .required("pytorch/pytorch:latest"));
  static final Key<String> USERNAME =
      KEYS.add(
          Key.of("username", STRING, "For a private registry. Google's registries need no login."));
  static final Key<String> PASSWORD_SECRET =
      KEYS.add(
          Key.of(
              "passwordSecret", SecretNames.TYPE, "The secret that holds that user's password."));
  static final Key<List<String>> OPTIONS =
      KEYS.add(Key.of("options", listOf(TEXT, 1000), "More arguments for `docker run`."));

  static final Key<Section> IMAGE =
      Key.of(
              "image",
              sectionOr(NAME, KEYS)
                  .with(
                      "dependentRequired",
                      new TreeMap<>(
                          Map.of(
                              USERNAME.name(),
                              List.of(PASSWORD_SECRET.name()),
                              PASSWORD_SECRET.name(),
                              List.of(USERNAME.name())))),
              "A container image's name, or the keys below. One in Artifact Registry needs [a grant](access.md#container-images-and-whatever-else-a-task-needs).")
          .shownAs(spec -> spec.program().image() == null ? null : spec.program().image().name());

  private ImageKeys() {}

  static Program.Image read(Section keys, Program.@Nullable Image ofJob) {
    boolean logsIn = USERNAME.isIn(keys) || PASSWORD_SECRET.isIn(keys);
    return new Program.Image(
        NAME.get(keys),
        logsIn ? USERNAME.require(keys, "me") : null,
        logsIn ? PASSWORD_SECRET.require(keys, "registry-token") : null,
        OPTIONS.given(keys).orElse(ofJob == null ? List.of() : ofJob.options()),
        ofJob != null && ofJob.keepsEntrypoint());
  }

  private static String name(Field field) {
    if (!field.text().matches("[a-z0-9][-\\w./:@]{0,499}")) {
      throw field.error(
          "'%s' is not a container image; write it like pytorch/pytorch:latest", field.text());
    }
    return field.text();
  }
}
