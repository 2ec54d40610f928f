package aegis.e2e.workspace;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Rungs;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The real folder changes only by an apply, and then exactly as the diff said. */
@Rungs(
    value = "process",
    once = {"gvisor"})
class StagingIT extends WithDaemon {
  @BeforeEach
  void writeProject() throws IOException {
    here.write("edited", "one\ntwo\n");
    here.write("old/file", "text\n");
    here.write("script", "true\n");
    here.mkdir(".git/hooks");
  }

  private List<String> changes() throws IOException {
    return workspace("diff", "--json")
        .succeed()
        .json()
        .path("changes")
        .valueStream()
        .map(change -> change.path("change").asText() + " " + change.path("path").asText())
        .toList();
  }

  @Test
  void theDiffShowsModesLinksBinariesAndHooksAndNoControlCode() throws IOException {
    create("--stage", ".");
    exec("""
    sed -i s/two/three/ edited; rm -r old; chmod +x script; ln -s /etc link; printf 'a\\0' >binary; mkfifo pipe
    echo x >.git/hooks/pre-commit; printf '\\033[2J\\n' >"$(printf 'odd\\n\\377')"; echo x >closed; chmod 0 closed
    """)
        .succeed();

    assertThat(workspace("diff").succeed().stdout()).contains("\033");
    String diff = here.shell("\"$AEGIS\" workspace diff " + name + " | cat").succeed().stdout();
    assertThat(diff)
        .startsWith("# .git/hooks/pre-commit: warning: your own programs may later run")
        .contains(
            "-two\n+three\n",
            "old mode 100644\nnew mode 100755",
            "new file mode 120000",
            "# link: warning",
            "Binary files /dev/null and b/binary differ",
            "\"b/odd\\012\\377\"")
        .doesNotContain("\033", "pipe");
    assertThat(changes())
        .contains("modified edited", "deleted old/file", "added link", "added closed")
        .hasSize(8);
    assertThat(here.path("edited")).hasContent("one\ntwo");

    assertThat(workspace("apply").succeed().stderr()).contains("warning: .git/hooks/pre-commit");
    here.shell(
            "cat edited; ls -Aq | wc -l; readlink link; stat -c %a script closed; cat odd$'\\n"
                + "\\377' | wc -c")
        .run()
        .assertPrinted("one\nthree\n7\n/etc\n755\n0\n5\n");
    assertThat(changes()).isEmpty();
  }

  @Test
  void aConflictChangesNothingAndCanBeLeftOutOrOverwritten() throws IOException {
    create("--stage", ".");
    exec("echo theirs >edited; echo theirs >new; sed -i s/true/false/ script; rm -r old; echo x"
            + " >free")
        .succeed();
    here.write("edited", "mine\n");
    here.write("new", "mine\n");
    here.write("old/late", "mine\n");
    Files.delete(here.path("script"));

    workspace("apply")
        .run()
        .assertComplained(
            1, "nothing was applied", "edited, new, old/late, script", "--exclude", "--force");
    assertThat(here.path("free")).doesNotExist();
    assertThat(state()).isEqualTo("running");

    workspace(
            "apply",
            "--exclude",
            "edited",
            "--exclude",
            "new",
            "--exclude",
            "old/late",
            "--exclude",
            "script")
        .run()
        .assertPrinted("added    free\ndeleted  old/file\n");
    here.shell("cat edited new old/late").run().assertPrinted("mine\nmine\nmine\n");
    workspace("apply", "--force").succeed();
    here.shell("cat edited new script; ls")
        .run()
        .assertPrinted("theirs\ntheirs\nfalse\nedited\nfree\nnew\nscript\n");
  }

  @Test
  void snapshotsForksAndDiscardsLeaveEachOtherAlone() throws IOException {
    create("--stage", ".", "--publish", "0:80");
    exec("echo first | tee edited >~/note; sleep 600 & echo $! >/tmp/pid").succeed();
    workspace("snapshot", "first").run().assertPrinted("");
    exec("kill -0 $(cat /tmp/pid) && echo second | tee edited >~/note").succeed();
    workspace("fork", name + "-fork").run().assertPrinted("");

    workspace("snapshot", "first").run().assertComplained(1, "already a snapshot");
    workspace("restore", "frist").run().assertComplained(1, "There are: first");
    workspace("restore", "first").run().assertPrinted("");
    exec("cat edited ~/note").run().assertPrinted("first\nfirst\n");
    workspace("discard").run().assertPrinted("");
    exec("cat edited ~/note").run().assertPrinted("one\ntwo\nfirst\n");
    here.aegis("workspace", "exec", name + "-fork", "--", "sh", "-c", "cat edited ~/note")
        .run()
        .assertPrinted("second\nsecond\n");
    here.aegis("workspace", "remove", name + "-fork").run().assertPrinted("");
  }

  @Test
  void runLeavesItsChangesForReviewAndNothingIfThereAreNone() throws IOException {
    assertThat(
            run("--stage", ".", "--json", "--", "cat", "script").succeed().json().has("workspace"))
        .isFalse();

    CommandResult result =
        run("--stage", ".", "--", "sh", "-c", "echo new >edited; exit 3").run().assertStatus(3);

    assertThat(here.path("edited")).hasContent("one\ntwo");
    String commands =
        result
            .stderr()
            .lines()
            .filter(line -> line.startsWith("  | aegis workspace"))
            .map(line -> line.replace("  | aegis", "\"$AEGIS\""))
            .collect(Collectors.joining(" && "));
    assertThat(here.shell(commands).succeed().stdout()).contains("+new\n", "modified  edited\n");
    assertThat(here.path("edited")).hasContent("new");
  }
}
