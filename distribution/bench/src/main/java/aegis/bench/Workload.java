package aegis.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Everyday work on a project's files. Each script runs in the project's folder. */
enum Workload {
  /** Compiles and links a small C program, and runs it. */
  BUILD(
      """
      for n in $(seq $(((3 + $1) / $1))); do
        printf '#include <%s.h>\\n' math signal stdio stdlib string unistd >part$n.c
        echo "int part$n(const char *text) { return $n * atoi(text); }" >>part$n.c
      done
      printf '#include <stdio.h>\\nint part1(const char *);\\n' >main.c
      echo 'int main(void) { printf("%d", part1("40") + 2); }' >>main.c
      printf 'CC = gcc\\nCFLAGS = -O2\\nmain: $(patsubst %%.c,%%.o,$(wildcard *.c))\\n' >Makefile
      """,
      "make -s && ./main && echo", "42", "rm main *.o"),

  /** Finds the one changed file among 20,000. */
  GIT(
      """
      for n in $(seq $((200 / $1))); do mkdir $n && seq ${n}0000 ${n}9999 | split -l 100 - $n/; done
      touch -d 2020-01-01 */*
      git init -q && git add .
      git -c user.name=bench -c user.email=bench@localhost -c gc.auto=0 commit -qm files
      git repack -adq
      echo changed >>1/aa
      """,
      "git status --short",
      " M 1/aa",
      ":"),

  /** Imports about 150 modules, from a copy of Python's library in the project. */
  IMPORTS(
      """
      cp -a "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" lib
      rm -rf lib/test lib/config-* lib/sitecustomize.py
      """,
      "PYTHONPATH=lib python3 -c 'import argparse, asyncio, decimal, http.server, json, unittest;"
          + " print(json.__file__.endswith(\"/project/lib/json/__init__.py\"))'",
      "True",
      ":"),

  /** Unpacks 1,000 files of 4 KiB. */
  UNPACK(
      """
      for n in $(seq $((20 / $1))); do
        mkdir -p out/$n && head -c 204800 /dev/urandom | split -b 4096 - out/$n/
      done
      tar -c --remove-files -f out.tar out
      """,
      "tar -x --no-same-owner -f out.tar && wc -c <out/1/bx",
      "4096",
      "rm -r out");

  /** Every side runs the system's programs, with none of the user's settings. */
  private static final String PROLOGUE =
      "export PATH=/usr/bin:/bin LC_ALL=C.UTF-8 GIT_CONFIG_GLOBAL=/dev/null;" + " cd \"$0\" && ";

  private final String setUp;
  private final String work;
  private final String answer;
  private final String reset;

  Workload(String setUp, String work, String answer, String reset) {
    this.setUp = setUp;
    this.work = work;
    this.answer = answer;
    this.reset = reset;
  }

  /**
   * Makes a project for one side of a row, so that no side changes what another has cached.
   *
   * @param divisor divides the number of files, except for {@link #IMPORTS}
   */
  Path newProject(BenchmarkContext context, int divisor) throws IOException, InterruptedException {
    Path side = Files.createTempDirectory(context.folder(), "side");
    Path project = Files.createDirectory(side.resolve("project"));
    List<String> command = new ArrayList<>(command(setUp + "sync -f .", project));
    command.add(Integer.toString(divisor));
    context.execute(command);
    return project;
  }

  /** Returns the work, in a project at this path. It prints one line. */
  Job job(Path project) {
    return Job.printing(toString(), answer + "\n", command(work, project).toArray(String[]::new));
  }

  /** Returns the command that removes what the work has made. */
  List<String> reset(Path project) {
    return command(reset, project);
  }

  private static List<String> command(String script, Path project) {
    return List.of("/bin/sh", "-ec", PROLOGUE + script, project.toString());
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
