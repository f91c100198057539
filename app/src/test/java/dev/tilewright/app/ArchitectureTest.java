package dev.tilewright.app;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchitectureTest {
  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .withImportOption(location -> !location.contains("/onnx/proto/"))
          .importPackages("dev.tilewright");
  private static final List<String> MODULES =
      List.of("onnx", "resources", "device", "compiler", "background", "profiler", "editor", "app");

  @ParameterizedTest
  @CsvSource({
    "onnx, ''",
    "resources, onnx",
    "device, onnx",
    "compiler, onnx device",
    "background, ''",
    "profiler, onnx device background",
    "editor, onnx background"
  })
  void modulesUseOnlyThoseBelowThem(String module, String allowed) {
    String[] forbidden =
        MODULES.stream()
            .filter(other -> !other.equals(module) && !allowed.contains(other))
            .map(ArchitectureTest::packageOf)
            .toArray(String[]::new);
    noClasses()
        .that()
        .resideInAPackage(packageOf(module))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(forbidden)
        .check(PRODUCT);
  }

  @Test
  void packagesHaveNoCycles() {
    slices().matching("dev.tilewright.(**)").should().beFreeOfCycles().check(PRODUCT);
  }

  @Test
  void onlyViewsAndTheWindowUseJavaFx() {
    noClasses()
        .that()
        .resideInAnyPackage(
            packageOf("onnx"),
            packageOf("resources"),
            packageOf("device"),
            packageOf("compiler"),
            packageOf("app.cli"))
        .or()
        .resideInAnyPackage(packageOf("profiler"), packageOf("editor"))
        .and()
        .resideOutsideOfPackage("..view..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("javafx..")
        .check(PRODUCT);
  }

  @Test
  void onlyTheKernelLibraryLoadsOnnxRuntime() {
    noClasses()
        .that()
        .resideOutsideOfPackage(packageOf("device.kernel"))
        .should()
        .dependOnClassesThat()
        .resideInAPackage("ai.onnxruntime..")
        .check(PRODUCT);
  }

  @Test
  void theWindowStartsNoThreadsOfItsOwn() {
    noClasses()
        .that()
        .resideInAnyPackage(packageOf("profiler"), packageOf("editor"), packageOf("app.window"))
        .should()
        .dependOnClassesThat()
        .haveNameMatching(
            "java\\.lang\\.Thread\\$Builder.*|java\\.util\\.concurrent\\.(Executors|.*Executor|ExecutorService)")
        .check(PRODUCT);
  }

  @Test
  void nothingUsesTheNetwork() {
    noClasses()
        .should()
        .dependOnClassesThat()
        .haveNameMatching(
            "java\\.net\\.(http\\..*|.*Socket.*|.*Connection)|java\\.nio\\.channels\\..*(Socket|Datagram).*")
        .check(PRODUCT);
  }

  private static String packageOf(String module) {
    return "dev.tilewright." + module + "..";
  }
}
