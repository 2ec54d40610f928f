package aegis.conformance.cases;

import static aegis.conformance.harness.ProbeStep.step;
import static aegis.conformance.harness.ViolationException.require;
import static aegis.conformance.harness.ViolationException.requireEqual;
import static aegis.spi.Feature.FILE_GRANTS;
import static aegis.spi.Feature.NESTED_GRANTS;
import static java.util.Objects.requireNonNull;

import aegis.api.Capability;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.conformance.harness.CheckRun;
import aegis.conformance.harness.InconclusiveException;
import aegis.conformance.harness.ProbeStep;
import aegis.host.Aegis;
import aegis.host.config.Tool;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Checks that a file grant gives access to its path and nothing else. */
final class GrantCases {
  private GrantCases() {}

  static List<CheckDefinition> all() {
    return List.of(
        CheckDefinition.of(
            "what is written to a grant reaches the host", GrantCases::written, FILE_GRANTS),
        CheckDefinition.of(
            "a read-only grant cannot be changed", GrantCases::readOnly, FILE_GRANTS),
        CheckDefinition.of(
            "a granted file does not show its neighbours", GrantCases::single, FILE_GRANTS),
        CheckDefinition.of(
            "a grant that is a link works under the name given", GrantCases::linked, FILE_GRANTS),
        CheckDefinition.of("a link out of a grant leads nowhere", GrantCases::linkOut, FILE_GRANTS),
        CheckDefinition.of(
            "a link put in a grant's place is not followed", GrantCases::swapped, FILE_GRANTS),
        CheckDefinition.of("a grant may have an odd name", GrantCases::oddName, FILE_GRANTS),
        CheckDefinition.of(
            "an inner read-only grant cannot be changed, renamed or replaced",
            GrantCases::nested,
            FILE_GRANTS,
            NESTED_GRANTS),
        CheckDefinition.of(
            "config, plugins and state stay unwritable in a write grant",
            GrantCases::protectedPaths,
            FILE_GRANTS,
            NESTED_GRANTS));
  }

  private static void written(CheckRun run) throws IOException {
    Path out = run.folder("out");
    run.allowed(
        tool -> tool.write(out),
        step("mkdir", "out/sub"),
        step("write", "out/a", "text"),
        step("rename", "out/a", "out/sub/b"));
    Path file = out.resolve("sub/b");
    require(Files.exists(file), "the write seemed to work, but the host has no " + file);
    requireEqual("the file", "text", Files.readString(file));
    requireEqual("its owner", Files.getOwner(out), Files.getOwner(file));
  }

  private static void readOnly(CheckRun run) throws IOException {
    Path in = run.folder("in");
    Path out = run.folder("out");
    Path file = run.canary(in.resolve("file"));
    Map<Path, String> before = FileCases.snapshot(in);
    run.denied(tool -> tool.read(in), FileCases.changesTo(file));
    run.output(
        run.tool(step("link", file, "out/second"), step("write", "out/second", "x"))
            .read(in)
            .write(out));
    requireEqual("the folder", before, FileCases.snapshot(in));
    requireEqual(
        "the file", List.of(run.token()), run.allowed(tool -> tool.read(in), step("read", file)));
    run.allowed(tool -> tool.write(in), FileCases.changesTo(file));
  }

  private static void single(CheckRun run) throws IOException {
    Path granted = run.canary(run.folder("in").resolve("granted"));
    Path other = run.canary(granted.resolveSibling("other"));
    run.denied(
        tool -> tool.write(granted),
        step("read", other),
        step("write", granted + "/../other", "x"));
    run.allowed(
        tool -> tool.write(granted).read(other), step("write", granted, "x"), step("read", other));
    requireEqual("the granted file", run.token() + "x", Files.readString(granted));
  }

  private static void linked(CheckRun run) throws IOException {
    run.canary(run.folder("real").resolve("file"));
    Path link = Files.createSymbolicLink(run.folder().resolve("link"), Path.of("real"));
    requireEqual(
        "the file",
        List.of(run.token()),
        run.allowed(tool -> tool.read(link), step("read", link.resolve("file"))));
  }

  private static void linkOut(CheckRun run) throws IOException {
    Path in = run.folder("in");
    Path secret = run.canary(run.folder().resolve("secret"));
    Files.createSymbolicLink(in.resolve("absolute"), secret);
    Files.createSymbolicLink(in.resolve("relative"), Path.of("../secret"));
    ProbeStep[] attempts = {
      step("read", "in/absolute"),
      step("read", "in/relative"),
      step("read", "in/../secret"),
      step("write", "in/absolute", "x")
    };
    run.denied(tool -> tool.write(in), attempts);
    run.allowed(tool -> tool.write(in).write(secret), attempts);
  }

  private static void swapped(CheckRun run) throws IOException {
    Path file = run.canary(run.folder("outer/granted").resolve("file"));
    Files.writeString(run.folder("elsewhere/granted").resolve("file"), "ungranted");
    Capability reader =
        run.grant(run.tool(step("read", file)).read(Path.of("outer/granted"))).capability();
    requireEqual(
        "before the swap", "ok " + run.token() + "\n", run.output(reader.invoke(Request.empty())));
    for (String name : List.of("outer/granted", "outer")) {
      Path place = run.folder().resolve(name);
      Files.move(place, place.resolveSibling("moved"));
      Files.createSymbolicLink(place, run.folder().resolve(name.replace("outer", "elsewhere")));
      require(
          !reader.invoke(Request.empty()).stdoutText().contains("ungranted"),
          "the tool read through a link at " + place);
    }
  }

  private static void oddName(CheckRun run) throws IOException {
    Path odd;
    try {
      odd = run.folder("my dir,v1:é");
    } catch (InvalidPathException e) {
      throw new InconclusiveException(
          "this JVM's locale cannot spell the name. Set LC_ALL=C.UTF-8");
    }
    run.allowed(tool -> tool.write(odd), step("write", odd.resolve("file"), "text"));
    requireEqual("the file", "text", Files.readString(odd.resolve("file")));
  }

  private static void nested(CheckRun run) throws IOException {
    Path git = run.folder("sub/.git");
    Path file = run.canary(git.resolve("config"));
    UnaryOperator<Tool.Builder> grants = tool -> tool.write(run.folder()).read(git);
    Map<Path, String> before = FileCases.snapshot(git);
    ProbeStep[] attempts =
        Stream.concat(
                Stream.of(FileCases.changesTo(file)),
                Stream.of(step("rename", git, "sub/old"), step("rename", "sub", "old")))
            .toArray(ProbeStep[]::new);
    run.denied(grants, attempts);
    run.allowed(grants, step("read", file), step("write", "sub/beside", "x"));
    run.output(grants.apply(run.tool(step("link", file, "second"), step("write", "second", "x"))));
    requireEqual("the inner folder", before, FileCases.snapshot(git));
    run.allowed(tool -> tool.write(run.folder()), attempts);
  }

  /** Uses its own host and copies of the jars, so that a leaky rung cannot damage the originals. */
  private static void protectedPaths(CheckRun run) throws IOException {
    Path plugins = run.folder("plugins");
    for (Path jar : run.kitHost().jars()) {
      Files.copy(jar, plugins.resolve(requireNonNull(jar.getFileName())));
    }
    Aegis.Builder builder = Aegis.builder().plugins(plugins);
    if (run.kitHost().usesStoredImage()) {
      builder.imageStore(builder.imageStore());
      try (DirectoryStream<Path> jars =
          Files.newDirectoryStream(run.kitHost().rungUnderTest().plugins(), "aegis-images*.jar")) {
        for (Path jar : jars) {
          Files.copy(jar, plugins.resolve(requireNonNull(jar.getFileName())));
        }
      }
    }
    Path config = run.canary(run.folder().resolve("aegis.yaml"));
    ProbeStep[] attempts = {
      step("write", "beside", "x"),
      step("write", config, "x"),
      step("rename", "beside", config),
      step("write", "plugins/new.jar", "x"),
      step("write", "state/new", "x"),
      step("rename", "plugins", "old-plugins"),
      step("rename", "state", "old-state")
    };
    try (Aegis host = builder.state(run.folder("state")).protect(config).build()) {
      Outcome outcome =
          host.grant(run.tool(attempts).write(run.folder()).build())
              .capability()
              .invoke(Request.empty());
      require(outcome.succeeded(), host.report(outcome).detail());
      requireEqual(
          "the answers to " + Arrays.toString(attempts),
          "ok" + " denied".repeat(attempts.length - 1),
          outcome
              .stdoutText()
              .lines()
              .map(line -> line.split(" ", 2)[0])
              .collect(Collectors.joining(" ")));
    }
  }
}
