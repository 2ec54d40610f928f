package aegis.e2e.programs;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.OnEachRung;
import aegis.e2e.fixture.Rungs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Tracers work when they are allowed, and a tracer cannot lift the tool's other restrictions. */
@Rungs(
    value = {"gvisor"},
    once = {"process", "process-landlock", "container"})
class TraceIT extends OnEachRung {
  /** Has a child make a harmless call, and changes it into the call that the arguments name. */
  private static final String REWRITER =
      """
      #include <signal.h>
      #include <stdio.h>
      #include <stdlib.h>
      #include <sys/ptrace.h>
      #include <sys/syscall.h>
      #include <sys/user.h>
      #include <sys/wait.h>
      #include <unistd.h>

      static void attempt(const char *name, long call, long first, long second) {
        pid_t child = fork();
        if (child == 0) {
          ptrace(PTRACE_TRACEME, 0, 0, 0);
          syscall(SYS_kill, getpid(), SIGSTOP);
          _exit(syscall(SYS_getuid, first, second) != 0);
        }
        int status;
        struct user_regs_struct registers;
        waitpid(child, &status, 0);
        ptrace(PTRACE_SYSCALL, child, 0, 0);
        waitpid(child, &status, 0);
        ptrace(PTRACE_GETREGS, child, 0, &registers);
        registers.orig_rax = call;
        ptrace(PTRACE_SETREGS, child, 0, &registers);
        ptrace(PTRACE_DETACH, child, 0, 0);
        waitpid(child, &status, 0);
        printf("%s %s\\n", name, status ? "denied" : "ok");
      }

      int main(void) {
        attempt("mode", SYS_chmod, (long)"out/file", 0750);
        attempt("set-uid", SYS_chmod, (long)"out/file", 04750);
        attempt("self", SYS_kill, getpid(), SIGWINCH);
        attempt("init", SYS_kill, getppid(), SIGWINCH);
      }
      """;

  @Test
  void straceAndTheAddressSanitizerNeedTheGrant() throws IOException {
    Live.program("strace");
    here.write("empty.c", "int main(void) { return 0; }\n");
    here.command("gcc", "-fsanitize=address", "-o", "sanitized", "empty.c").succeed();
    for (String command : List.of("./sanitized", "strace -qq -e trace=none true")) {
      shell("run --allow-trace --read . -- " + command).run().assertPrinted("");
      shell("run --read . -- " + command).run().assertStatus(1);
    }
  }

  @Test
  void aRewrittenSystemCallMakesNoSetUidFileAndDoesNotReachTheInit() throws IOException {
    Live.assume(System.getProperty("os.arch").equals("amd64"), "the test program is for x86-64");
    here.write("rewriter.c", REWRITER);
    Path file = here.write("out/file", "text");
    here.command("gcc", "-o", "rewriter", "rewriter.c").succeed();
    // gVisor reports success, and sets no such bit.
    assertThat(run("--allow-trace", "--write", "out", "--", "./rewriter").succeed().stdout())
        .matches(
            "mode ok\nset-uid %s\nself ok\ninit denied\n"
                .formatted(rung.equals("gvisor") ? "\\w+" : "denied"));
    assertThat((int) Files.getAttribute(file, "unix:mode") & 07777).isEqualTo(0750);
  }
}
