package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.TempFolders;
import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The archive of classes that {@code bin/aegis} keeps, to start faster. */
class ClassCacheIT {
  private UserWorkspace here;

  /** Runs a tool, and tells whether the host's classes came from an archive. */
  private boolean runsFromArchive(String setting) throws IOException {
    here.aegis("run", "--", "cat")
        .input("intact")
        .env("AEGIS_CLASS_CACHE", setting)
        .env("AEGIS_JAVA_OPTS", "-Xlog:class+load:file=loaded::filecount=0")
        .run()
        .assertPrinted("intact");
    return loadedClasses().contains(" aegis.host.Aegis source: shared");
  }

  private String loadedClasses() throws IOException {
    return Files.readString(here.path("loaded"));
  }

  private List<Path> archives() throws IOException {
    try (Stream<Path> files = Files.walk(here.state())) {
      return files.filter(file -> file.toString().endsWith(".jsa")).toList();
    }
  }

  @BeforeEach
  void unpackOwnDistribution() throws IOException {
    User user = User.leastPrivileged();
    // Java 17 archives no class from a path that has a space in it.
    Path plain = TempFolders.folder("plain", user).resolve("aegis");
    Distribution own = new Distribution(Files.move(Distribution.unpack(user).home(), plain));
    here = UserWorkspace.of(user).require("process").using(own).withOwnState();
  }

  /** No archive can hold the method handles of a record's equals, hashCode or toString. */
  @Test
  void aPlainRunLinksNoGeneratedMethodOfARecord() throws IOException {
    runsFromArchive("off");
    assertThat(loadedClasses())
        .contains(" aegis.host.outcome.Verdict ")
        .doesNotContain(" java.lang.runtime.ObjectMethods ");
  }

  @Test
  void aPlainRunLinksNoPluginThatItDoesNotUse() throws IOException {
    Stream<String> lines =
        here.aegis("run", "--", "true")
            .env("AEGIS_CLASS_CACHE", "off")
            .env("AEGIS_LOG", "debug")
            .succeed()
            .stderr()
            .lines();

    assertThat(lines.filter(line -> line.contains("LoadedPlugin - Loaded ")))
        .extracting(line -> line.replaceFirst(".*/aegis-([a-z-]+)-\\d.*", "$1"))
        .containsExactly("lib-linux", "lib-init", "rung-toolkit", "rung-process");
  }

  @Test
  void itIsMadeAtTheSecondStartAndUsedOnlyWhileItCanBeTrusted() throws IOException {
    assertThat(runsFromArchive("on")).as("at the first start").isFalse();
    assertThat(runsFromArchive("on")).as("at the second").isTrue();
    assertThat(loadedClasses())
        .contains(" aegis.cli.Start source: shared", " aegis.init.InitSandbox source: shared")
        .doesNotContain(" aegis.host.plugin.PluginLinker$Linked ", " picocli.");
    assertThePluginFolderStillDecides();
    assertThat(runsFromArchive("off")).as("when turned off").isFalse();

    Path archive = archives().get(0);
    here.command("chmod", "750", archive.getParent().toString()).succeed();
    assertThat(runsFromArchive("on")).as("from a folder that is not private").isFalse();
    here.command("chmod", "700", archive.getParent().toString()).succeed();

    here.shell("chmod u+w \"$0\" && truncate -s 1M \"$0\"").with(archive.toString()).succeed();
    assertThat(runsFromArchive("on")).as("when it was cut short").isFalse();

    here.shell("for jar in \"$0\"/lib/aegis-host-*; do cp -p \"$jar\" new && mv new \"$jar\"; done")
        .with(here.distribution().home().toString())
        .succeed();
    for (String name : List.of("classes-1.jsa", "classes-2.jsa")) {
      here.command("touch", "-d", "@1", archive.resolveSibling(name).toString()).succeed();
    }
    assertThat(runsFromArchive("on"))
        .as("after a jar was replaced by one of the same size and time")
        .isTrue();
    assertThat(archives()).as("the three newest").hasSize(3).contains(archive);
    assertThat(archives()).filteredOn(file -> file.toFile().length() > 0).hasSize(2);
  }

  /** The archived rung is used only in place of the very jars that it was made from. */
  private void assertThePluginFolderStillDecides() throws IOException {
    here.shell(
            "mkdir few && ln -s \"$0\"/plugins/aegis-lib-* \"$0\"/plugins/aegis-rung-toolkit-* few")
        .with(here.distribution().home().toString())
        .succeed();
    TestCommand run =
        here.aegis("run", "--", "echo", "ran")
            .env("AEGIS_CLASS_CACHE", "on")
            .env("AEGIS_PLUGINS", here.path("few"));
    assertThat(run.run().stderr()).contains("rung \"process\" is not installed");

    here.shell("cp \"$0\"/plugins/aegis-rung-process-* few")
        .with(here.distribution().home().toString())
        .succeed();
    run.run().assertPrinted("ran\n");
  }

  @Test
  void aFailedAttemptIsNotRepeated() throws IOException {
    Path java = Path.of(System.getProperty("java.home"), "bin", "java");
    here.write(
        "failing/bin/java",
        """
        #!/bin/sh
        case "$*" in *ClassArchiver*) echo attempt >>attempts; exit 1 ;; esac
        exec '%s' "$@"
        """
            .formatted(java));
    for (int start = 0; start < 3; start++) {
      here.aegis("run", "--", "echo", "ran")
          .env("AEGIS_CLASS_CACHE", "on")
          .env("JAVA_HOME", here.path("failing"))
          .run()
          .assertPrinted("ran\n");
    }
    assertThat(here.path("attempts")).hasContent("attempt");
    assertThat(archives()).isEmpty();
  }
}
