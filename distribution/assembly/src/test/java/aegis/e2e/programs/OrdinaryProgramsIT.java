package aegis.e2e.programs;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.OnEachRung;
import aegis.e2e.fixture.Rungs;
import java.io.IOException;
import java.nio.file.Files;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Everyday programs work with no workaround, and a denial explains itself. */
@Rungs(
    value = {"process"},
    once = {"container", "gvisor"},
    onceInAll = "microvm-emulated")
class OrdinaryProgramsIT extends OnEachRung {
  private void skipInAMachine() {
    Live.assume(
        !rung.equals("microvm-emulated"), "an emulated machine is too slow for a JVM or a browser");
  }

  @Test
  void theSystemsProgramsFindTheirSettingsButNoPasswordFile() throws IOException {
    skipInAMachine();
    Stream.of("mvn", "php", "chromium").forEach(Live::program);
    String script =
        "mvn -v 2>&1 | grep -o 'Apache Maven.*'; php -m; php -r 'echo php_ini_loaded_file();';"
            + " chromium --version";
    run("--", "sh", "-ec", script)
        .succeed()
        .assertPrinted(here.command("sh", "-ec", script).succeed().stdout());
    String find =
        "ls -d /etc/maven/settings.xml /etc/npmrc /etc/pip.conf /etc/shadow /etc/ssl/private"
            + " 2>/dev/null; true";
    assertThat(here.shell(find).succeed().stdout()).contains("/etc/shadow");
    run("--", "sh", "-c", find).run().assertPrinted("");
  }

  @Test
  void aJvmSizesItsHeapByTheLimit() throws IOException {
    skipInAMachine();
    String flags = run("--", "java", "-XX:+PrintFlagsFinal", "-version").succeed().stdout();
    assertThat(flags).containsPattern(" MaxHeapSize += " + (256 << 20) + " ");
  }

  @Test
  void grantsInTheHomeAreWhereProgramsLookAndTheRestIsPrivate() throws IOException {
    Live.program("git");
    here.write("dotfiles/git", "[user]\nname = Ann\n");
    here.write("home/.secret", "text");
    here.mkdir("home/.cache/tool");
    here.mkdir("home/project");
    Files.createSymbolicLink(here.path("home/.gitconfig"), here.path("dotfiles/git"));
    shell(
            """
            cd ~/project && run --read ~/.gitconfig --write ~/.cache/tool -- sh -c '
              git config user.name; ls -A ~; echo kept >~/.cache/tool/file; echo lost >~/.cache/other
              ! echo no 2>/dev/null >file'
            cd ~ && run --read ~/.gitconfig -- sh -c '! echo no 2>/dev/null >file'
            ls -A ~/.cache ~/project && cat ~/.cache/tool/file
            """)
        .env("HOME", here.path("home"))
        .run()
        .assertPrinted(
            "Ann\n.cache\n.gitconfig\n%s/.cache:\ntool\n\n%<s/project:\nkept\n"
                .formatted(here.path("home")));
  }

  @Test
  void aLastingHomeAnotherFolderAndAHiddenFileWorkFromAConfig() throws IOException {
    here.write("project/.env", "text");
    here.mkdir("home");
    configure(
        """
        tools:
          step:
            command: [sh, -c, 'echo x >>~/count; cat ~/count; basename "$PWD"; cat .env 2>/dev/null || echo hidden']
            read: [project]
            hide: [project/.env]
            home: home
            cwd: project
        """);
    here.write("home/count", "x\n");
    here.aegis("call", "step").run().assertPrinted("x\nx\nproject\nhidden\n");
    assertThat(here.path("home/count")).hasContent("x\nx");
  }

  @Test
  void joinedStreamsKeepTheirOrder() throws IOException {
    String script = "for i in $(seq 100); do echo $i; echo $i >&2; done";
    shell("run -- sh -c '" + script + "' 2>&1")
        .run()
        .assertPrinted(here.shell("(" + script + ") 2>&1").succeed().stdout());
  }

  @Test
  void terminalsPoolsAndPrioritiesWork() throws IOException {
    Stream.of("script", "python3", "ionice").forEach(Live::program);
    here.write(
        "code/pools.py",
        """
        import multiprocessing, os, pty
        if __name__ == "__main__":
            for method in "spawn", "forkserver":
                with multiprocessing.get_context(method).Pool(1) as pool:
                    print(pool.map(abs, [-1]), flush=True)
            pty.spawn(["echo", "spawned"])
        """);
    run(
            "--read",
            "code",
            "--",
            "sh",
            "-ec",
            "script -qec 'echo yes >/dev/tty' /dev/null; python3 code/pools.py; ionice -c3 echo"
                + " idle")
        .run()
        .assertPrinted("yes\r\n[1]\n[1]\nspawned\r\nidle\n");
  }

  @Test
  void aToolSignalsItsChildByADescriptor() throws IOException {
    Live.program("python3");
    Live.assume(!rung.equals("gvisor"), "gVisor has no descriptors of processes");
    String script =
        """
        import os, signal, subprocess
        child = subprocess.Popen(["sleep", "600"])
        signal.pidfd_send_signal(os.pidfd_open(child.pid), signal.SIGTERM)
        print(child.wait())
        try:
            signal.pidfd_send_signal(os.pidfd_open(1), signal.SIGKILL)
        except PermissionError:
            pass
        print("the init lives")
        """;
    run("--", "python3", "-c", script).run().assertPrinted("-15\nthe init lives\n");
  }

  @Test
  void anArchiveOfAnotherUserUnpacks() throws IOException {
    here.write("file", "text\n");
    here.mkdir("out");
    here.command("tar", "cf", "files.tar", "--owner=4242", "--group=4242", "file").succeed();
    run("--read", "files.tar", "--write", "out", "--", "tar", "xf", "files.tar", "-C", "out")
        .run()
        .assertPrinted("");
    assertThat(here.path("out/file")).hasContent("text");
  }

  @Test
  void aFullHomeIsNamedWithItsSizeAndTheFix() throws IOException {
    CommandResult result =
        run("--memory", "128MiB", "--", "sh", "-c", "head -c 70M /dev/zero >~/big").run();
    assertThat(result.assertStatus(1).stderr())
        .contains("aegis: HOME ran out of room at 64MiB", "--home DIR");
  }
}
