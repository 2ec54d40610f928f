package aegis.mcp.importing;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.host.config.Config;
import aegis.host.config.ConfigException;
import aegis.host.config.Tool;
import aegis.mcp.JsonSamples;
import aegis.mcp.wire.Json;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import net.jqwik.api.lifecycle.AfterProperty;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ImportedConfigTest {
  private static final String SMALL = "{'mcpServers':{'a':{'command':'node','args':['x']}}}";

  private final Path folder = Files.createTempDirectory("aegis-import").toRealPath();

  ImportedConfigTest() throws IOException {}

  @AfterEach
  @AfterProperty
  void removeFolder() throws IOException {
    try (Stream<Path> all = Files.walk(folder)) {
      for (Path each : all.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(each);
      }
    }
  }

  private Path write(String name, String text) throws IOException {
    Files.createDirectories(folder.resolve(name).resolveSibling(""));
    return Files.writeString(folder.resolve(name), text);
  }

  private ImportedConfig of(Path file) {
    return ImportedConfig.of(file, new LocalFiles(folder, folder.resolve("home"), List.of()));
  }

  private ImportedConfig of(String json) throws IOException {
    return of(write("client.json", json.replace('\'', '"')));
  }

  private Config config(ImportedConfig imported) throws IOException {
    return Config.read(write("aegis.yaml", imported.yaml()));
  }

  private Tool server(String entry) throws IOException {
    return config(of("{'mcpServers':{'a':" + entry + "}}")).tool("a");
  }

  @Test
  void anInstalledPackageNeedsNoNetworkAndItsFoldersAreOnlyRead() throws IOException {
    write(
        "node_modules/@x/files/package.json",
        "{\"version\":\"1.0.0\",\"bin\":{\"files\":\"dist/index.js\"}}");
    Path script = write("node_modules/@x/files/dist/index.js", "");
    write("home/notes/a.txt", "");

    Tool tool = server("{'command':'npx','args':['-y','@x/files@1.0.0','~/notes']}");

    assertThat(tool.command()).containsExactly("node", script.toString(), folder + "/home/notes");
    assertThat(tool.readable())
        .containsExactly(folder.resolve("node_modules"), folder.resolve("home/notes"));
    assertThat(tool.writable()).isEmpty();
    assertThat(tool.network()).isEmpty();
  }

  @Test
  void aPackageThatIsNotInstalledGetsItsRegistryAlone() throws IOException {
    assertThat(server("{'command':'cmd','args':['/c','npx','-y','absent']}").network())
        .map(Object::toString)
        .containsExactly("registry.npmjs.org:443");
  }

  @Test
  void aVariableIsCopiedOnlyIfItIsPlainlyHarmless() throws IOException {
    Tool tool =
        server(
            "{'command':'a','env':{'TZ':'UTC','PORT':8080,'TEAM':'platform','KEY':'${env:MY_KEY}'}}");

    assertThat(tool.variables()).isEqualTo(Map.of("TZ", "UTC", "PORT", "8080"));
    assertThat(tool.hostVariables()).isEqualTo(Map.of("TEAM", "TEAM", "KEY", "MY_KEY"));
  }

  @Test
  void twoValuesUnderOneNameComeFromTwoVariables() throws IOException {
    Config config =
        config(
            of(
                "{'servers':{'a':{'command':'a','env':{'TOKEN':'first'}},'b"
                    + " c':{'command':'a','env':{'TOKEN':'second'}}}}"));

    assertThat(config.tool("a").hostVariables()).containsEntry("TOKEN", "TOKEN");
    assertThat(config.tool("b-c").hostVariables()).containsEntry("TOKEN", "B_C_TOKEN");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'env':{'API_KEY':'swordfish'}",
        "'env':{'WHATEVER':'swordfish'}",
        "'env':{'DB':'postgres://me:swordfish@db.example.com/a'}",
        "'env':{'TOKEN':'swordfish'},'args':['swordfish']",
        "'args':['--api-key','swordfish']",
        "'args':['--password=swordfish']",
        "'args':['-c','run --token swordfish']",
        "'args':['--header','Authorization: Bearer swordfish']",
        "'args':['postgres://me:swordfish@db.example.com/a']",
        "'args':['https://example.com/mcp?k=swordfish']",
        "'args':['SOME=swordfish']",
        "'args':['ghp_swordfish']",
        "'args':['a1B2c3swordfishD4e5']"
      })
  void noSecretIsCopied(String fields) throws IOException {
    ImportedConfig imported = of("{'mcpServers':{'a':{'command':'serve'," + fields + "}}}");

    assertThat(imported.toString()).doesNotContain("swordfish");
    assertThat(config(imported).tool("a").command()).startsWith("serve");
  }

  @Test
  void whatCannotBeConfinedIsLeftOutWithTheReason() throws IOException {
    ImportedConfig imported =
        of(
            """
            {'mcpServers':{'a':{'command':'a'},'far':{'url':'ws://example.com/mcp'},
             'off':{'command':'a','disabled':true},'boxed':{'command':'docker','args':['exec','a']}}}
            """);

    assertThat(config(imported).tools()).map(Tool::name).containsExactly("a");
    assertThat(String.join("\n", imported.notes()))
        .contains(
            "\"far\" is left out: its url",
            "\"off\" is left out: it is disabled",
            "\"boxed\" is left out: it needs the container engine");
  }

  @Test
  void aUvProjectIsGrantedAndNotSynced() throws IOException {
    write("app/pyproject.toml", "");
    write("app/.venv/bin/python", "");
    write("app/.env", "");

    Tool tool =
        server("{'command':'uv','args':['--directory','app','run','--env-file','.env','app-mcp']}");

    assertThat(tool.command())
        .containsExactly("uv", "run", "--no-sync", "--env-file", folder + "/app/.env", "app-mcp");
    assertThat(tool.cwd()).isEqualTo(folder.resolve("app"));
    assertThat(tool.readable()).containsExactly(folder.resolve("app"));
    assertThat(tool.network()).isEmpty();
  }

  @Test
  void aCwdIsKeptAndPlainSettingsAreCopied() throws IOException {
    write("app/server.py", "");

    Tool tool =
        server(
            "{'command':'python3','args':['server.py'],'cwd':'app','env':{'TEMPLATES':'en','WITH_GUI':'true','MODE':'production'}}");

    assertThat(tool.cwd()).isEqualTo(folder.resolve("app"));
    assertThat(tool.readable()).containsExactly(folder.resolve("app"));
    assertThat(tool.variables())
        .isEqualTo(Map.of("TEMPLATES", "en", "WITH_GUI", "true", "MODE", "production"));
  }

  @Test
  void aTokenForAKnownHostBecomesASecret() throws IOException {
    Tool tool =
        server(
            "{'command':'a','env':{'GITHUB_TOKEN':'swordfish','GITLAB_TOKEN':'marlin7','GITLAB_API_URL':'https://git.example.com/api/v4'}}");

    assertThat(tool.hostVariables()).isEmpty();
    assertThat(tool.secrets())
        .map(secret -> secret.name() + secret.hosts())
        .containsExactly("GITHUB_TOKEN[api.github.com]", "GITLAB_TOKEN[git.example.com]");
    assertThat(tool.network())
        .map(Object::toString)
        .containsOnly("api.github.com:443", "git.example.com:443");
  }

  @Test
  void disabledToolsAreDeniedAndOtherKeysAreReported() throws IOException {
    ImportedConfig imported =
        of("{'mcpServers':{'a':{'command':'a','disabledTools':['rm'],'autoApprove':['ls']}}}");

    assertThat(config(imported).tool("a").gateway().patterns())
        .isEqualTo(Map.of("deny", List.of("rm")));
    assertThat(imported.notes())
        .contains("\"a\": these keys are not carried over: \"autoApprove\"");
  }

  @ParameterizedTest
  @CsvSource({
    "'@x/files', main",
    "'-p,@x/files,other', other",
    "'--package=@x/files,other', other"
  })
  void npxChoosesAmongSeveralPrograms(String arguments, String chosen) throws IOException {
    write(
        "node_modules/@x/files/package.json", "{\"bin\":{\"other\":\"other\",\"files\":\"main\"}}");
    Path script = write("node_modules/@x/files/" + chosen, "#!/usr/bin/env node\n");

    Tool tool = server("{'command':'npx','args':['" + arguments.replace(",", "','") + "','go']}");

    assertThat(tool.command()).containsExactly("node", script.toString(), "go");
    assertThat(tool.readable()).containsExactly(folder.resolve("node_modules"));
  }

  @Test
  void aDockerEntryBecomesAnImageWithItsMountsAsGrants() throws IOException {
    write("data/a", "");
    write("docs/a", "");

    ImportedConfig imported =
        of(
            """
            {'mcpServers':{'a':{'command':'docker','env':{'GITHUB_TOKEN':'swordfish'},'args':['run','-i','--rm',
              '-v','./data:/data','--mount','type=bind,src=./docs,dst=/docs,ro','-e','GITHUB_TOKEN','-eDB=/data/a',
              '--privileged','example.com/server:1']}}}
            """);

    assertThat(imported.yaml())
        .contains(
            "mcp: []",
            "image: \"example.com/server:1\"",
            "write: [" + folder + "/data]",
            "read: [" + folder + "/docs]",
            "DB: " + folder + "/data/a",
            "hosts: [api.github.com]")
        .doesNotContain("swordfish");
    assertThat(String.join("\n", imported.notes()))
        .contains("aegis image pull example.com/server:1", "not carried over: --privileged");
  }

  @Test
  void aCauseThatIsHardToSeeIsNamed() {
    assertThatThrownBy(() -> of("```json\n" + SMALL + "\n```"))
        .hasMessageContaining("Markdown fence");
    assertThatThrownBy(() -> of(write("a.toml", "a\u00a0= 1\n"))).hasMessageContaining("no-break");
    assertThatThrownBy(() -> of(write("b.toml", "a = 1\rb = 2\r")))
        .hasMessageContaining("CR alone");
  }

  @Test
  void theServersOfOtherProjectsAreNamed() throws IOException {
    ImportedConfig imported =
        of(
            """
            {'mcpServers':{'a':{'command':'node'}},
             'projects':{'/work':{'mcpServers':{'b':{'command':'node'}}},'/idle':{'mcpServers':{}}}}
            """);

    assertThat(String.join("\n", imported.notes()))
        .contains("\"/work\" are left out")
        .doesNotContain("/idle");
  }

  @Test
  void opencodesFileGivesLocalAndRemoteServers() throws IOException {
    ImportedConfig imported =
        of(
            """
            {'mcp':{'s':{'type':'local','command':['node','run.js'],'environment':{'A':'{env:B}'}},
              'far':{'type':'remote','url':'https://example.com/mcp','headers':{'Authorization':'Bearer swordfish'}}}}
            """);

    assertThat(config(imported).tool("s").command()).containsExactly("node", "run.js");
    assertThat(config(imported).tool("s").hostVariables()).isEqualTo(Map.of("A", "B"));
    assertThat(config(imported).tool("far").gateway().url())
        .map(Object::toString)
        .contains("https://example.com/mcp");
    assertThat(config(imported).tool("far").hostVariables())
        .isEqualTo(Map.of("Authorization", "FAR_AUTHORIZATION"));
    assertThat(imported.toString()).doesNotContain("swordfish");
  }

  @Test
  void codexsFileIsToml() throws IOException {
    String toml =
        """
        model = "any"
        [mcp_servers.s]
        command = "node"
        args = ["run.js"]
        enabled_tools = ["read"]
        tool_timeout_sec = 90
        [mcp_servers.s.env]
        TZ = "UTC"
        """;

    Tool tool = config(of(write("config.toml", "\uFEFF" + toml.replace("\n", "\r\n")))).tool("s");

    assertThat(tool.command()).containsExactly("node", "run.js");
    assertThat(tool.variables()).isEqualTo(Map.of("TZ", "UTC"));
    assertThat(tool.gateway().patterns()).isEqualTo(Map.of("only", List.of("read")));
    assertThat(tool.limits().time()).contains(Duration.ofSeconds(90));
    assertThatThrownBy(() -> of(write("config.toml", toml + "KEY = swordfish\n")))
        .hasMessageContaining("config.toml:9: this is not TOML")
        .hasMessageNotContaining("swordfish");
  }

  @Test
  void theFileMayComeFromAnyEditor() throws IOException {
    String expected = of(SMALL).yaml();

    assertThat(of("\uFEFF// mine\r\n" + SMALL.replace("]", ",]")).yaml()).isEqualTo(expected);
    assertThat(
            of(Files.writeString(folder.resolve("wide.json"), SMALL.replace('\'', '"'), UTF_16))
                .yaml())
        .isEqualTo(expected);
  }

  @Test
  void anErrorGivesTheLineAndQuotesNothing() {
    assertThatThrownBy(() -> of("{'mcpServers':\n{'TOKEN': swordfish}}"))
        .hasMessageContaining("client.json:2: this is not JSON")
        .hasMessageNotContaining("swordfish");
    assertThatThrownBy(() -> of("{'servers':{'a':{},'a':{}}}"))
        .hasMessageContaining("a key is repeated");
    assertThatThrownBy(() -> of("")).hasMessageContaining("lists no server");
  }

  @Property(seed = "8")
  void aWordArrivesInTheConfigUnchanged(
      @ForAll
          @Chars({
            'a', 'é', ' ', '"', '\'', '\\', '#', ':', ',', '[', '{', '}', '*', '&', '\n', '\t',
            '\u0085', '\u2028', '\u200b'
          })
          @StringLength(max = 12)
          String word)
      throws IOException {
    ObjectNode file = Json.object();
    file.putObject("mcpServers").putObject("a").put("command", "a").putArray("args").add(word);

    assertThat(config(of(write("client.json", file.toString()))).tool("a").command())
        .containsExactly("a", word);
  }

  @Provide
  Arbitrary<String> damaged() {
    return JsonSamples.damaged(
        """
        {"mcpServers":{"first":{"command":"npx","args":["-y","@x/y","./d","https://a.example:8/x"],
        "cwd":"work","env":{"API_KEY":"value","TZ":"UTC","MEMORY_FILE_PATH":"./m/m.json"}}}}
        """);
  }

  @Property(seed = "9", tries = 500)
  void aDamagedFileIsRefusedOrGivesAConfigThatReads(@ForAll("damaged") String text)
      throws IOException {
    ImportedConfig imported;
    try {
      imported = of(write("client.json", text));
    } catch (ConfigException e) {
      assertThat(e).hasMessageContaining("client.json");
      return;
    }
    assertThat(config(imported).tools()).isNotEmpty();
  }
}
