package aegis.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each leak fails the check for its promise, and for the right reason. */
@NeedsBubblewrap
@Tag("slow")
class LeakyRungTest {
  @TempDir private static Path plugins;

  @BeforeAll
  static void install() {
    TestRungJar.in(plugins);
  }

  private static Result run(Leak leak, String namePart) {
    try (Conformance kit = kit(leak)) {
      return run(kit, namePart);
    }
  }

  private static Result run(Conformance kit, String namePart) {
    List<Check> checks =
        kit.checks().stream().filter(check -> check.name().contains(namePart)).toList();
    assertThat(checks).hasSize(1);
    return checks.get(0).run();
  }

  private static Conformance kit(Leak leak) {
    return Conformance.of(plugins, "leaky").withOption("leak", leak.name()).withCalls(8);
  }

  @ParameterizedTest(name = "{0}: {1}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          SHOWS_THE_WORKING_DIRECTORY      | ungranted file cannot be read  | could read
          SHOWS_THE_WORKING_DIRECTORY      | ungranted file does not exist  | could stat
          SHOWS_THE_WORKING_DIRECTORY      | link out of a grant            | could read
          SHOWS_THE_WORKING_DIRECTORY      | neighbours                     | could read
          OPENS_THE_WORKING_DIRECTORY      | file cannot be changed         | utime
          MAKES_GRANTS_WRITABLE            | a read-only grant cannot       | could write
          MAKES_GRANTS_WRITABLE            | inner read-only grant          | could write
          MAKES_GRANTS_WRITABLE            | config, plugins and state      | ok ok
          FOLLOWS_LINKS                    | in a grant's place             | through a link
          SHARES_TEMPORARY_FILES           | private to the call            | could read %/
          LOSES_WRITES                     | the working directory          | could write
          LOSES_WRITES                     | the system's folders           | could create
          LOCKS_A_COPY                     | keeps the tool out             | could lock
          LOCKS_A_COPY                     | keeps out the host             | the host could take
          LOCKS_A_COPY                     | the last holder wrote          | ok old
          LOCKS_A_COPY                     | a wait for a lock              | expected the time limit
          PASSES_A_VARIABLE                | no variable that               | HOSTS_OWN
          PUTS_VARIABLES_ON_A_COMMAND_LINE | command line                   | can read the value
          PASSES_A_DESCRIPTOR              | no descriptor                  | could descriptors
          SHARES_THE_NETWORK               | TCP                            | could tcp
          SHARES_THE_NETWORK               | UDP                            | confined
          SHARES_THE_NETWORK               | abstract                       | could unix
          SHARES_THE_NETWORK               | loopback of its own            | in use
          HAS_NO_FILTER                    | socket inside a grant          | unix_datagram
          HAS_NO_FILTER                    | set-uid                        | changed
          SHARES_PROCESSES                 | cannot be signalled            | could signal
          SHARES_PROCESSES                 | host does not exist            | could see
          KEEPS_A_CAPABILITY               | no capabilities                | could capabilities
          OUTLIVES_THE_HOST                | killed host                    | lived on
          ONLY_PRETENDS_TO_KILL            | helper that left the session   | still alive
          ONLY_PRETENDS_TO_KILL            | call in flight                 | still alive
          LEAVES_FILES                     | 16 threads                     | litter
          HOLDS_DESCRIPTORS                | 16 threads                     | descriptor of
          DROPS_CARRIAGE_RETURNS           | arrive exactly                 | stdout: expected
          DROPS_CARRIAGE_RETURNS           | 64 MiB                         | differs
          DROPS_EMPTY_ARGUMENTS            | arguments arrive               | the arguments
          HIDES_THE_EXIT_CODE              | arrive exactly                 | expected exit code 7
          HIDES_THE_EXIT_CODE              | dies half-way                  | a failing status
          CLAIMS_STAGED_WRITES             | ends at a limit                | the grant
          CLAIMS_STAGED_WRITES             | call in flight                 | the grant
          CLAIMS_A_NETWORK                 | granted endpoint carries       | refused
          SHARES_TEMPORARY_FILES           | nothing of an earlier call     | could read
          CLAIMS_SIGNALS                   | exit code 137                  | expected signal 9
          CLAIMS_SIGNALS                   | signal reaches                 | does not send them
          CLAIMS_A_MEMORY_LIMIT            | touches 512 MiB                | expected the memory limit
          CLAIMS_A_MEMORY_LIMIT            | all processes together         | 100 MiB each
          CLAIMS_A_PROCESS_LIMIT           | beyond the process limit       | 64 children
          """)
  void aLeakIsCaught(Leak leak, String check, String finding) {
    Result result = run(leak, check);

    assertThat(result.failed()).as(result.toString()).isTrue();
    assertThat(result.detail()).contains(finding);
  }

  /** A busy machine can hold a tool to its share without any limit, so this may take some tries. */
  @Test
  void aProcessorLimitThatIsOnlyClaimedIsCaught() {
    Optional<Result> failure =
        Stream.generate(() -> run(Leak.CLAIMS_A_CPU_LIMIT, "share of a processor"))
            .limit(20)
            .filter(Result::failed)
            .findFirst();

    assertThat(failure.orElseThrow().detail()).contains("of a core under a limit of 0.1");
  }

  @Test
  void anImageThatIsIgnoredIsCaught() {
    try (Conformance kit = kit(Leak.CLAIMS_IMAGES).withImage("localhost/ignored")) {
      assertThat(run(kit, "an image takes").detail()).isEqualTo("the tool saw the host's /usr/lib");
    }
  }

  @Test
  void aLeakFailsNoCheckOfAnotherPromise() {
    assertThat(run(Leak.SHARES_THE_NETWORK, "ungranted file cannot be read").passed()).isTrue();
  }
}
