package aegis.vm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the test programs in src/test/c against the file server's code, under ASan and UBSan. */
@Tag("slow")
class FileServerFuzzTest {
  @Test
  void randomRequestsHarmNothingAndMemoryStaysInItsBudget(@TempDir Path work) throws Exception {
    assertThat(outputOf("fuzz", work))
        .isEqualTo("every operation succeeded at times, and all memory came back\n");
  }

  @Test
  void randomLockRequestsGetTheAnswersThatLinuxGives(@TempDir Path work) throws Exception {
    assertThat(outputOf("lock_model", work)).isEqualTo("the server's locks are as Linux's\n");
  }

  private static String outputOf(String program, Path work) throws Exception {
    String script =
        """
        unshare -r true || exit 77
        gcc -std=gnu11 -g -O1 -Wall -Wextra -Werror -fsanitize=address,undefined \
          -fno-sanitize-recover=all -Isrc/main/c -o "$0/fuzz" "src/test/c/$1.c" \
          $(ls src/main/c/*.c | grep -vF /main.c)
        mkdir "$0/root"
        ASAN_OPTIONS=detect_leaks=0 unshare -r sh -c '"$0/fuzz" "$0/root" && rm -r "$0/root"' "$0"
        """;
    Process fuzz =
        new ProcessBuilder("sh", "-ec", script, work.toString(), program)
            .redirectErrorStream(true)
            .start();
    String output = new String(fuzz.getInputStream().readAllBytes(), UTF_8);
    assumeTrue(
        fuzz.waitFor() != 77 || System.getenv("AEGIS_REQUIRE_LIVE") != null,
        "it needs a user namespace, to keep the server in one folder");
    assertThat(fuzz.exitValue()).as(output).isZero();
    return output;
  }
}
