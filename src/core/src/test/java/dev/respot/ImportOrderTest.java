package dev.respot;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ImportOrderTest {
  private static final List<String> ORDER =
      List.of(
          "cloud",
          "task",
          "termination",
          "checkpoint",
          "placement",
          "backend",
          "lifecycle",
          "reconcile");
  private static final JavaClasses CORE =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.respot");

  private static String[] packages(List<String> names) {
    return names.stream().map(name -> "dev.respot." + name + "..").toArray(String[]::new);
  }

  @Test
  void eachPackageImportsOnlyThoseBeforeIt() {
    noClasses().should().resideOutsideOfPackages(packages(ORDER)).check(CORE);
    assertOrder(packages(ORDER));
  }

  @Test
  void soDoesEachPackageOfTheCheckpoints() {
    assertOrder(
        Stream.of(".format", ".mirror", ".save", ".layout", "")
            .map(name -> "dev.respot.checkpoint" + name)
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
        .resideInAnyPackage(packages(List.of("placement", "lifecycle")))
        .should()
        .dependOnClassesThat()
        .haveNameMatching(
            ".*\\.(ObjectStore|Backends?|Messages|Timers|Random|InstantSource|(Vm|Tpu|Batch|Adopted)Spec)")
        .orShould()
        .callMethod(Instant.class, "now")
        .check(CORE);
  }
}
