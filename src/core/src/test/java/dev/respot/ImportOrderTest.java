package dev.respot;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ImportOrderTest {
  private static final List<String> ORDER =
      List.of(
          "cloud",
          "task",
          "termination",
          "checkpoint",
          "catalog",
          "placement",
          "backend",
          "lifecycle",
          "decide",
          "reconcile",
          "view");

  /** Released classes that stay in their packages, and call into those that came after them. */
  private static final String FACADES =
      ".*/(TaskFile|Decision|NextLook|Requests|Reconciler|EventHandler|CommandHandler)(\\$.*)?\\.class";

  private static final JavaClasses CORE =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .withImportOption(file -> !file.matches(Pattern.compile(FACADES)))
          .importPackages("dev.respot");

  private static String[] packages(List<String> names) {
    return names.stream().map(name -> "dev.respot." + name + "..").toArray(String[]::new);
  }

  @Test
  void eachPackageImportsOnlyThoseBeforeIt() {
    noClasses().should().resideOutsideOfPackages(packages(ORDER)).check(CORE);
    assertOrder(packages(ORDER));
  }

  @ParameterizedTest
  @CsvSource({
    "task, yaml shell . keys pipeline",
    "checkpoint, format mirror save layout .",
    "decide, policy phase effect .",
    "reconcile, . store loop handler"
  })
  void soDoesEachPackageWithinThem(String parent, String order) {
    assertOrder(
        Stream.of(order.split(" "))
            .map(name -> "dev.respot." + parent + (name.equals(".") ? "" : "." + name))
            .toArray(String[]::new));
  }

  private static void assertOrder(String[] packages) {
    for (int i = 0; i < packages.length - 1; i++) {
      noClasses()
          .that()
          .resideInAPackage(packages[i])
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(Arrays.copyOfRange(packages, i + 1, packages.length))
          .check(CORE);
    }
  }

  @Test
  void theCoreKnowsNoGoogleClientAndNoQuarkus() {
    noClasses()
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "com.google.cloud..", "com.google.api..", "io.quarkus..", "io.smallrye..")
        .check(CORE);
  }

  @Test
  void decisionsArePureAndNeverAskWhichBackendTheyServe() {
    noClasses()
        .that()
        .resideInAnyPackage(packages(List.of("placement", "lifecycle", "decide")))
        .should()
        .dependOnClassesThat()
        .haveNameMatching(
            ".*\\.(ObjectStore|Backends?|Messages|Timers|Random|InstantSource|(Vm|Tpu|Batch|Adopted)Spec)")
        .orShould()
        .callMethod(Instant.class, "now")
        .check(CORE);
  }
}
