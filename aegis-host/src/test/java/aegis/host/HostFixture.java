package aegis.host;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.api.Capability;
import aegis.api.Request;
import aegis.host.config.Tool;
import aegis.spi.Rung;
import aegis.spi.SandboxSpec;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A scratch folder to work in, and hosts that are closed after each test. */
abstract class HostFixture {
  @TempDir Path scratch;
  Path work;
  final UnconfinedRung rung = new UnconfinedRung("unconfined");

  /** What the operator has been told by any host of this test. */
  final List<String> notices = new CopyOnWriteArrayList<>();

  private final List<Aegis> hosts = new ArrayList<>();

  @BeforeEach
  void makeFolders() throws IOException {
    scratch = scratch.toRealPath();
    work = Files.createDirectory(scratch.resolve("work"));
  }

  @AfterEach
  void closeHosts() {
    hosts.forEach(Aegis::close);
  }

  Aegis.Builder builder() {
    return Aegis.builder()
        .maxWarm(0)
        .notices(notice -> notices.add(notice.text()))
        .state(scratch.resolve("state"))
        .plugins(scratch.resolve("plugins"));
  }

  Aegis start(Aegis.Builder builder) {
    Aegis host = builder.build();
    hosts.add(host);
    return host;
  }

  /** Returns a host with {@link #rung} and these. */
  Aegis host(Rung... more) {
    Aegis.Builder builder = builder().rung(rung);
    List.of(more).forEach(builder::rung);
    return start(builder);
  }

  Tool.Builder tool(String... command) {
    return Tool.builder("sample").rung("unconfined").directory(work).command(command);
  }

  Capability grant(Tool.Builder tool, Rung... more) {
    return host(more).grant(tool.build()).capability();
  }

  ToolReport check(Tool.Builder tool, Rung... more) {
    return host(more).check(List.of(tool.build())).get(0);
  }

  /** Returns why the tool is refused, and fails if it is not. */
  String refusal(Tool.Builder tool, Rung... more) {
    return check(tool, more).problem().orElseThrow().getMessage();
  }

  /** Calls the tool, and returns what {@link #rung} was asked to make. */
  SandboxSpec specOf(Capability capability) {
    int before = rung.specs.size();
    capability.invoke(Request.empty());
    return rung.specs.get(before);
  }

  /** Lists all but the system's files, as {@code read PATH} relative to the scratch folder. */
  List<String> granted(SandboxSpec spec) {
    return spec.files().stream()
        .filter(file -> !file.isSystem())
        .map(file -> file.toString().replace(scratch + "/", ""))
        .toList();
  }

  Path folder(String name) throws IOException {
    return Files.createDirectories(work.resolve(name).normalize());
  }

  Path file(String name, String text) throws IOException {
    Path file = work.resolve(name).normalize();
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text);
  }

  Path script(String name, String text) throws IOException {
    return Files.setPosixFilePermissions(
        file(name, text), PosixFilePermissions.fromString("rwx------"));
  }

  Path link(String name, String target) throws IOException {
    return Files.createSymbolicLink(work.resolve(name).normalize(), Path.of(target));
  }

  static List<JsonNode> records(Aegis host) throws IOException {
    List<String> lines = new ArrayList<>();
    host.audit().read(lines::add);
    return new ObjectMapper()
        .readerFor(JsonNode.class)
        .<JsonNode>readValues(String.join("\n", lines))
        .readAll();
  }

  static List<String> events(Aegis host) throws IOException {
    return records(host).stream().map(record -> record.get("event").asText()).toList();
  }

  /** Waits for a notice that holds all these words. */
  void awaitNotice(String... words) throws InterruptedException {
    eventually(() -> notices.stream().anyMatch(text -> Stream.of(words).allMatch(text::contains)));
  }

  static <T> Future<T> inBackground(Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    new Thread(task).start();
    return task;
  }

  static void eventually(BooleanSupplier condition) throws InterruptedException {
    long start = System.nanoTime();
    while (!condition.getAsBoolean()) {
      assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(Duration.ofMinutes(1));
      Thread.sleep(2);
    }
  }
}
