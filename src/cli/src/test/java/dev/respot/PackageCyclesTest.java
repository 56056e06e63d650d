package dev.respot;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** This module sees every other but the functions, which are one package. */
class PackageCyclesTest {
  /** Released classes that stay in their packages, and call into those that came after them. */
  private static final Pattern FACADES =
      Pattern.compile(
          ".*/(Respot|GoogleCloud|Handlers|Payloads|TaskFile|Decision|NextLook|Requests|Reconciler|EventHandler|CommandHandler)(\\$.*)?\\.class");

  private static final JavaClasses ALL =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .withImportOption(file -> !file.matches(FACADES))
          .importPackages("dev.respot");

  @Test
  void noPackagesImportEachOther() {
    slices().matching("dev.respot.(**)").should().beFreeOfCycles().check(ALL);
  }

  @Test
  void whatIsShownOfATaskComesFromTheReadModel() {
    noClasses()
        .that()
        .resideInAnyPackage("..cli.render", "..cli.report")
        .should()
        .dependOnClassesThat()
        .haveNameMatching(".*\\.(Ports|Stores|ObjectStore|Records|Journal)")
        .check(ALL);
  }
}
