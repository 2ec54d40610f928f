package aegis.e2e;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.TempFolders;
import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs a class's tests as each user, if there is an SDK. No package provides one, so CI has none.
 */
@ParameterizedClass(name = "as {0}")
@MethodSource("aegis.e2e.fixture.User#all")
abstract class OnSel4 {
  static final String CROSS_COMPILER = "aarch64-linux-gnu-gcc";

  private static final boolean HAS_SDK =
      !System.getenv().getOrDefault("MICROKIT_SDK", "").isBlank();
  private static final String NO_SDK =
      "seL4 is not tested live, since MICROKIT_SDK is not set. See docs/sel4.md";
  private static final Path MODULE = Distribution.CHECKOUT.resolve("distribution/assembly");
  private static final Map<String, String> PROGRAMS = new HashMap<>();

  @Parameter User user;
  UserWorkspace here;

  @BeforeEach
  final void enterWorkspace() throws IOException {
    assumeTrue(HAS_SDK, NO_SDK);
    here = UserWorkspace.of(user).require("sel4");
  }

  TestCommand run(String... arguments) throws IOException {
    return here.aegis("run", "--rung", "sel4").with(arguments);
  }

  static String sample() throws IOException {
    return sample(CROSS_COMPILER, "-static");
  }

  /** Returns the path of a build of sample.c. */
  static synchronized String sample(String compiler, String linking) throws IOException {
    if (!PROGRAMS.containsKey(compiler + linking)) {
      Live.program(compiler);
      Path folder = TempFolders.folder("sample", User.BUILDER);
      String source = MODULE.resolve("src/test/sel4/sample.c").toString();
      new TestCommand(User.BUILDER, folder, compiler, linking, "-O1", "-o", "sample", source)
          .succeed();
      PROGRAMS.put(compiler + linking, folder + "/sample");
    }
    return PROGRAMS.get(compiler + linking);
  }

  /** Returns the path of a stripped aarch64 build of hello.go. */
  static synchronized String goProgram() throws IOException {
    if (!PROGRAMS.containsKey("go")) {
      String go = Live.optional("go").toString();
      Path folder = TempFolders.folder("go", User.BUILDER);
      String source = MODULE.resolve("src/test/sel4/hello.go").toString();
      new TestCommand(User.BUILDER, folder, go, "build", "-ldflags=-s -w", "-o", "hello", source)
          .env("GOARCH", "arm64")
          .env("CGO_ENABLED", 0)
          .env("GOCACHE", MODULE.resolve("target/go-cache"))
          .succeed();
      PROGRAMS.put("go", folder + "/hello");
    }
    return PROGRAMS.get("go");
  }

  /** Returns the path of Debian's arm64 BusyBox. */
  static synchronized String busybox() throws IOException {
    if (!PROGRAMS.containsKey("busybox")) {
      Path cache = MODULE.resolve("target/arm64");
      String script = MODULE.resolve("src/test/sel4/get-busybox").toString();
      var got = new TestCommand(User.BUILDER, MODULE, script, cache.toString()).run();
      Live.require(got.status() == 0, "apt did not bring Debian's arm64 BusyBox: " + got.stderr());
      Path copy = TempFolders.folder("arm64", User.BUILDER).resolve("busybox");
      PROGRAMS.put("busybox", Files.copy(cache.resolve("busybox"), copy).toString());
    }
    return PROGRAMS.get("busybox");
  }
}
