package dev.respot;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.respot.cli.client.Client;
import dev.respot.cli.client.CommandSender;
import dev.respot.cloud.ObjectStore;
import dev.respot.ports.Ports;
import org.junit.jupiter.api.Test;

/** This module sees all that ships but the functions, which are one package. */
class PackageCyclesTest {

  private static final JavaClasses ALL =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.respot");

  @Test
  void noPackagesImportEachOther() {
    slices().matching("dev.respot.(**)").should().beFreeOfCycles().check(ALL);
  }

  @Test
  void commandsAndPagesUseTheReadModel() {
    noClasses()
        .that()
        .resideInAPackage("..cli..")
        .and()
        .areNotAssignableTo(Client.class)
        .should()
        .dependOnClassesThat()
        .haveNameMatching(".*\\.(Stores|Records|DocumentStore|PipelineStore)")
        .check(ALL);
    noClasses()
        .that()
        .resideInAnyPackage("..cli.render", "..cli.report")
        .should()
        .dependOnClassesThat()
        .areAssignableTo(ObjectStore.class)
        .check(ALL);
  }

  @Test
  void oneClassSendsToTheDeployment() {
    noClasses()
        .that()
        .resideInAPackage("..cli..")
        .and()
        .areNotAssignableTo(Client.class)
        .and()
        .areNotAssignableTo(CommandSender.class)
        .should()
        .dependOnClassesThat()
        .areAssignableTo(Ports.class)
        .check(ALL);
  }
}
