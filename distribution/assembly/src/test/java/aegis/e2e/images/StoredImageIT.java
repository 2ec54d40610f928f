package aegis.e2e.images;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.ConformIT;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.OnEachRung;
import aegis.e2e.fixture.Rungs;
import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.TestImages;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * Tools in an image from the store, on each rung. {@code -Daegis.images.whole} runs the whole kit.
 */
@Rungs(
    value = {"process", "container", "gvisor"},
    once = "microvm-emulated")
class StoredImageIT extends OnEachRung {
  private static final List<String> PART_OF_THE_KIT =
      List.of(
          "an image",
          "cannot be changed",
          "ungranted file",
          "TCP listener",
          "no capabilities",
          "hidden path",
          "touches 512",
          "revoking kills");

  /** These check the host more than the rung, so one rung will do. */
  private static final List<String> ON_PROCESS =
      List.of("was not granted", "stay unwritable", "16 threads");

  @Test
  void theKitPassesInTheImage() throws IOException {
    TestCommand kit =
        here.aegis("conform", rung, "--json", "--image", TestImages.BUSYBOX.storedIn(here));
    if (System.getProperty("aegis.images.whole") == null) {
      PART_OF_THE_KIT.forEach(words -> kit.with("--only", words));
      if (rung.equals("process")) {
        ON_PROCESS.forEach(words -> kit.with("--only", words));
      }
      Live.recordNotRun("the whole kit in an image: -Daegis.images.whole runs it");
    }
    assertThat(ConformIT.assertNoneFailed(kit.run()))
        .anyMatch(check -> check.path("name").asText().contains("an image takes"));
  }

  @Test
  void aProgramThatTheImageLacksIsNotBlamedOnAGrant() throws IOException {
    run("--image", TestImages.BUSYBOX.storedIn(here), "--", "python3")
        .run()
        .assertComplained(127, "python3", "is not in the image", "use an image that has it");
  }

  @Test
  void theToolHasTheImagesFilesAndVariablesBeneathItsOwn() throws IOException {
    here.write("in/note", "granted\n");
    here.mkdir("out");
    String script =
        """
        echo $GREETING $PATH
        cat /app/first /app/second /app/link/new /root/own in/note
        test -e /usr/bin/env || test -e /app/removed || echo absent
        { echo x >/app/first || echo x >/new || echo read-only; } 2>/dev/null
        echo written >out/note
        """;

    run(
            "--image",
            TestImages.BUSYBOX.storedIn(here),
            "--read",
            "in",
            "--write",
            "out",
            "--env",
            "GREETING=own",
            "--",
            "sh",
            "-ec",
            script)
        .run()
        .assertPrinted(
            """
            own /usr/sbin:/usr/bin:/sbin:/bin
            upper
            lower
            upper
            lower
            granted
            absent
            read-only
            """);

    assertThat(here.path("out/note")).hasContent("written");
  }
}
