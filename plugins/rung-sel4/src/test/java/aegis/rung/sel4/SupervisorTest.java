package aegis.rung.sel4;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the tests and fuzzers of {@code src/test/c} on this machine, under ASan and UBSan. */
@Tag("slow")
class SupervisorTest {
  private static final Path BUILD = Path.of("target/native").toAbsolutePath();
  private static final String COMPILE =
      "clang -std=gnu11 -g -O1 -Wall -Wextra -Werror -I ../../src/main/c"
          + " -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all ";
  private static final int RUNS = Integer.getInteger("aegis.fuzz.runs", 50_000);
  private static final int SEED = Integer.getInteger("aegis.fuzz.seed", 1);

  @BeforeAll
  static void compileThePortableSources() throws Exception {
    Files.createDirectories(BUILD);
    if (!"1".equals(System.getenv("AEGIS_REQUIRE_LIVE"))) {
      assumeTrue(
          start("home=$(clang -print-resource-dir) && test -d \"$home/lib\"").waitFor() == 0,
          "clang or its sanitizers are not installed; ./verify installs them");
    }
    shell(
        COMPILE
            + "-c ../../src/test/c/rig.c"
            + " ../../src/main/c/{trap,loader,stack,memory,heap,syscalls,forward,signals,"
            + "identity,unsupported,clock,host}.c");
  }

  @TestFactory
  Stream<DynamicTest> nativeUnitTests() throws Exception {
    shell(COMPILE + "-o tests *.o ../../src/test/c/*tests.c");
    List<String> names = shell("./tests").lines().toList();
    assertThat(names).isNotEmpty();
    return names.stream()
        .map(name -> dynamicTest(name.replace('_', ' '), () -> shell("./tests " + name)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"loader", "calls"})
  void fuzzingFindsNoFailure(String part) throws Exception {
    shell(COMPILE + "-fsanitize=fuzzer -o fuzz_%s *.o ../../src/test/c/fuzz_%<s.c".formatted(part));
    assertThat(
            shell(
                "./fuzz_%s -seed=%d -runs=%d -max_len=512 -len_control=0"
                    .formatted(part, SEED, RUNS)))
        .contains("Done " + RUNS + " runs");
  }

  /** Disables address randomization, because clang 14's sanitizers crash with 32 random bits. */
  private static Process start(String script) throws IOException {
    return new ProcessBuilder("setarch", "-R", "bash", "-c", script)
        .directory(BUILD.toFile())
        .redirectErrorStream(true)
        .redirectOutput(BUILD.resolve("output").toFile())
        .start();
  }

  private static String shell(String script) throws IOException, InterruptedException {
    int status = start(script).waitFor();
    String output =
        new String(
            Files.readAllBytes(BUILD.resolve("output")), java.nio.charset.StandardCharsets.UTF_8);
    assertThat(status).as("%s%n%s", script, output).isZero();
    return output;
  }
}
