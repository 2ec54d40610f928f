package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.OnEachRung;
import aegis.e2e.fixture.Rungs;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;

/** Unmodified programs give the same results on every rung. */
@Rungs(
    value = {"process", "process-landlock", "container", "gvisor"},
    once = "microvm-emulated")
class RealProgramsIT extends OnEachRung {
  @Test
  void pythonReadsOneGrantAndWritesAnother() throws IOException {
    Live.program("python3");
    here.write("in/sales.csv", "item,count\ntea,2\ncafé,3\ntea,4\n");
    here.mkdir("out");
    run("--read", "in", "--write", "out", "--", "python3", "-")
        .input(
            """
            import collections, csv, json, tempfile
            totals = collections.Counter()
            for row in csv.DictReader(open("in/sales.csv")):
                totals[row["item"]] += int(row["count"])
            with tempfile.TemporaryFile(), open("out/totals.json", "w") as out:
                json.dump(totals, out, ensure_ascii=False)
            try:
                open("in/sales.csv", "a")
            except OSError:
                print("the input is read-only")
            """)
        .run()
        .assertPrinted("the input is read-only\n");
    assertThat(here.path("out/totals.json")).hasContent("{\"tea\": 6, \"café\": 3}");
    assertThat(Files.getOwner(here.path("out/totals.json")))
        .isEqualTo(Files.getOwner(here.folder()));
  }

  @Test
  void gccBuildsAProgramThatThenRuns() throws IOException {
    here.write("main.c", "#include <stdio.h>\nint main(void) { printf(\"%d\\n\", 6 * 7); }\n");
    here.mkdir("out");
    run("--read", "main.c", "--write", "out", "--", "gcc", "-O2", "-o", "out/main", "main.c")
        .run()
        .assertPrinted("");
    run("--", "out/main").run().assertPrinted("42\n");
  }

  @Test
  void coreutilsListAndCopyATreeAsTheyDoOutside() throws IOException {
    here.write("tree/deep/note", "text\n");
    here.mkdir("out");
    String script =
        "cp -R tree out && cd out/tree/deep && ls -gG --time-style=+ note && stat -c %s note &&"
            + " find . -type f && rm -r ../../tree";
    String outside = here.command("sh", "-c", "umask 022; " + script).succeed().stdout();
    assertThat(outside).startsWith("-rw-r--r-- 1 5 ");
    run("--read", "tree", "--write", "out", "--", "sh", "-c", "umask 022; " + script)
        .run()
        .assertPrinted(outside);
  }

  @Test
  void gitMakesACommitThatIsSoundOutside() throws IOException {
    Live.program("git");
    here.write("repo/note", "text\n");
    run("--write", "repo", "--", "sh", "-ec")
        .with(
            """
            cd repo
            git config --global user.name Tool && git config --global user.email tool@example.com
            git init -q -b main && git add note && git commit -q -m 'Add a note' && git gc -q
            """)
        .run()
        .assertPrinted("");
    run("--read", "repo", "--", "git", "-C", "repo", "log", "--format=%an: %s")
        .run()
        .assertPrinted("Tool: Add a note\n");
    here.shell("cd repo && git fsck --no-progress && git show HEAD:note")
        .run()
        .assertPrinted("text\n");
  }
}
