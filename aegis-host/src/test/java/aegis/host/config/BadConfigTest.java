package aegis.host.config;

import static aegis.host.config.Configs.parse;
import static aegis.host.config.Configs.toolWith;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BadConfigTest {
  private static void assertRefused(ThrowingCallable reading, int line, String cause) {
    assertThatThrownBy(reading)
        .isInstanceOf(ConfigException.class)
        .hasMessageMatching("(?s)/project/aegis\\.(yaml|json):" + line + ": .*")
        .hasMessageContaining(cause);
  }

  /** A semicolon stands for a line break. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          raed: [a]                    | 4 | tool "t" has an unknown key "raed". Did you mean "read"?
          read: [a];read: [b]          | 5 | tool "t" repeats the key "read" of line 4
          read: [a];READ: [b]          | 5 | repeats the key "read"
          env:;  A: 1;  A: 2           | 6 | env repeats the key "A"
          <<: {read: a, read: b}       | 4 | repeats the key "read"
          memory: 1GiB                 | 4 | memory is a limit. Write it as limits:
          limits:;  memroy: 1GiB       | 5 | Did you mean "memory"?
          limits:;  time: 30           | 5 | limits: time: "30" cannot be the time limit
          limits: {time: }             | 4 | time has no value
          limits: {time:5s}            | 4 | unknown key "time:5s"
          limits: 5s                   | 4 | limits must hold lines
          rung: []                     | 4 | rung: the list of rungs is empty
          image: --privileged          | 4 | image: "--privileged" cannot be an image's name
          image: [a, b]                | 4 | image must be one value
          image: null                  | 4 | image is null
          read:;- a;- ""               | 6 | read is not a path
          read: [[a]]                  | 4 | read must be one value
          read: [“docs”]               | 4 | curly quote
          read: [*.txt]                | 4 | quote values that hold
          env: [A=1]                   | 4 | env must be a mapping
          env: {A: }                   | 4 | env: A has no value
          env: {A: null}               | 4 | env: A is null
          env: {A: ~}                  | 4 | env: A is null
          env: {A=1: x}                | 4 | cannot be a variable's name
          env: {A: "\\0"}              | 4 | holds a NUL
          env: {A: {from: B}}          | 4 | unknown key "from"
          secrecy: hr, finance         | 4 | secrecy: "hr, finance" cannot be a tag
          parameters: {a: string}      | 4 | a must be a JSON Schema
          parameters: {input: {}}      | 4 | kept for the tool's stdin
          description: !!binary aGk=   | 4 | the YAML tag
          description: a: b            | 4 | not valid YAML
          description: "open;read: [a] | 4 | not valid YAML
          read: [a;write: [b]          | 5 | inside the bracket of line 4
          read docs;write: [b]         | 4 | not valid YAML
          """)
  void aMistakeInAToolIsRefusedWithItsLineAndKey(String settings, int line, String cause) {
    assertRefused(() -> toolWith(settings.replace(';', '\n')), line, cause);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          ``                                       | 1 | the config is empty
          `# nothing;;`                            | 1 | the config is empty
          {}                                       | 1 | the config is empty
          just words                               | 1 | the config must hold lines
          version: 1;tools:                        | 2 | tools defines no tool
          version: 2                               | 1 | reads version 1
          version:\u00A01;tools: {}                | 2 | no-break spaces
          version: 1;tool: {}                      | 2 | Did you mean "tools"?
          defaults:;  read: [.]                    | 2 | defaults has an unknown key "read"
          defaults: {limits: {cpus: x}};tools: {t: {}} | 1 | defaults: limits: cpus
          tools:;  t: {command: a};  t: {command: b} | 3 | tools repeats the key "t" of line 2
          tools:;  t: {}                           | 2 | tool "t": there is no command
          tools:;  my tool: {command: a}           | 2 | cannot be a tool's name
          tools:;  t:;    command: wc -w           | 3 | Write it as [wc, -w]
          tools:;  t:;    command: [echo, {name}]  | 3 | Put it in quotes
          tools:;  t:;    command: []              | 3 | the command is empty
          tools:;\tt: {}                           | 2 | Use spaces, not tabs
          tools:;\u00A0\u00A0t: {command: a}       | 2 | no-break space
          tools:;  t: {command: a};---;tools: {}   | 4 | a second document
          tools: &a {t: *a}                        | 1 | names no earlier anchor
          """)
  void aMistakeInTheWholeIsRefusedWithItsLine(String text, int line, String cause) {
    assertRefused(() -> parse(text.replace(';', '\n')), line, cause);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {;"tools": {;"t": {"command": ["a"] "read": []}}}      | 3 | not valid JSON
          {"tools": {;"t": {"command": ["a"                      | 2 | not valid JSON
          {"tools": {"t": {;"command": ["a"],;"command": []}}}   | 3 | repeats the key "command"
          {"tools": {"t": {"command": ["a"]}}};{}                | 2 | more follows
          {"tools": {"t": {"command": ["a", null]}}}             | 1 | command has no value
          {"tools": {"t": {"command": ["\\ud800"]}}}             | 1 | not valid Unicode
          """)
  void aMistakeInJsonIsRefusedWithItsLine(String text, int line, String cause) {
    byte[] bytes = text.replace(';', '\n').getBytes(UTF_8);

    assertRefused(() -> Config.parse(Configs.JSON_FILE, bytes), line, cause);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          network: [example.com]                     | Add the port, as in example.com:443
          network: ["https://u:pw@example.com/v1"]   | not a URL. Write example.com:443
          network: ["postgres://db.example.com/x"]   | Write db.example.com:5432
          network: ["*:443"]                         | "*" is not a host
          network: ["a.*.com:443"]                   | is not a host
          network: ["10.0.0.0/8:443"]                | is not a host
          network: ["0x7f.1:80"]                     | is not a host
          network: ["010.0.0.1:80"]                  | is not a host
          network: ["0.0.0.0:80"]                    | write localhost
          network: ["::1:80"]                        | in brackets
          network: ["example.com:*"]                 | one port from 1 to 65535
          network: ["example.com:65536"]             | one port from 1 to 65535
          network: a.com:1, b.com:2                  | one HOST:PORT at a time
          secrets: {T: sk-live}                      | never hold it
          secrets: {T: {hosts: [a.com]}}             | either from-env or from-file
          secrets: {T: {from-env: T}}                | needs the hosts
          secrets: {T: {from-env: $T, hosts: a.com}} | with no $
          secrets: {T: {from-env: T, host: a.com}}   | Did you mean "hosts"
          secrets: {T: {from-env: T, hosts: a.com, requests: -1}} | is not a count
          warm: many                                 | is not a count
          warm: 5000                                 | from 0 to 1024
          allow: [samplng]                           | Did you mean "sampling"
          cleared: ["a b"]                           | cannot be a tag
          """)
  void aMalformedGrantIsRefusedWithItsFix(String setting, String fix) {
    assertRefused(() -> toolWith(setting), 4, fix);
  }

  @Test
  void aConfigPastedWithItsMarkdownFenceIsToldSo() {
    assertRefused(() -> parse("```yaml\ntools: {}\n```"), 1, "Markdown fence");
  }

  @Test
  void bytesThatAreNotTextAreRefusedAtTheirLine() {
    byte[] latin = "tools:\n  café: {}".getBytes(StandardCharsets.ISO_8859_1);

    assertRefused(() -> Config.parse(Configs.FILE, latin), 2, "Save the file as UTF-8");
    assertRefused(() -> parse("tools:\n\n  a\u0007: {}"), 3, "U+0007");
  }

  @Test
  void aConfigThatCannotBeReadIsRefusedByName(@TempDir Path folder) {
    assertThatThrownBy(() -> Config.read(folder.resolve("aegis.yaml")))
        .isInstanceOf(ConfigException.class)
        .hasMessageStartingWith(folder + "/aegis.yaml: there is no such config");
    assertThatThrownBy(() -> Config.read(folder))
        .isInstanceOf(ConfigException.class)
        .hasMessageStartingWith(folder + ": the config cannot be read");
  }

  @Test
  void aConfigMayFillAMebibyteAndAnEndlessOneIsRefused() {
    String start = "tools: {t: {command: a}}\nx-padding: ";
    String full = start + "x".repeat((1 << 20) - start.length());

    assertThat(parse(full).tools()).hasSize(1);
    assertRefused(() -> parse(full + "x"), 1, "larger than 1 MiB");
    assertThatThrownBy(() -> Config.read(Path.of("/dev/zero"))).hasMessageContaining("1 MiB");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "tools: {t: {command: a}}\nx-deep: %s",
        "{\"tools\": {\"t\": {\"command\": \"a\"}},\n\"x-deep\": %s}"
      })
  void nestingIsBounded(String form) {
    assertThat(parse(form.formatted("[".repeat(32) + "]".repeat(32))).tools()).hasSize(1);
    assertRefused(() -> parse(form.formatted("[".repeat(33) + "]".repeat(33))), 2, "32 levels");
    assertRefused(() -> parse(form.formatted("[".repeat(900_000))), 2, "32 levels");
  }

  @Test
  void aliasesCanNeitherInflateNorDeepenAConfigPastItsLimits() {
    StringBuilder wide = new StringBuilder("x-0: &a0 lol\n");
    StringBuilder deep = new StringBuilder(wide);
    for (int i = 1; i < 40; i++) {
      String earlier = "*a" + (i - 1) + " ,";
      wide.append("x-%d: &a%d [%s]\n".formatted(i, i, earlier.repeat(10)));
      deep.append("x-%d: &a%d [%s]\n".formatted(i, i, earlier));
    }

    assertRefused(() -> parse(wide.toString()), 7, "larger than 8 MiB");
    assertRefused(() -> parse(deep.toString()), 33, "32 levels");
  }
}
