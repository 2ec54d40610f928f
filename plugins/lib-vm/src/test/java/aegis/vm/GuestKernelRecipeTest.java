package aegis.vm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the commands that unpack a kernel, with apt and a made-up archive in a local folder. */
class GuestKernelRecipeTest {
  private static final Path CHECKOUT = Path.of("../..");

  /** Each line is a package: its name, its dependencies and its files. */
  private static final Map<String, String> ARCHIVES =
      Map.of(
          "Debian 12",
          """
          linux-image-amd64;linux-image-7.0;
          linux-image-7.0;linux-base;boot/vmlinuz-7.0 lib/modules/7.0/{modules.order,modules.builtin,a.ko}
          linux-base;;unwanted
          """,
          "Debian sid",
          """
          linux-image-amd64;linux-base-amd64, linux-image-7.0;
          linux-base-amd64;linux-base-7.0;
          linux-image-7.0;linux-base-7.0, linux-binary-7.0, linux-modules-7.0;
          linux-base-7.0;;usr/lib/modules/7.0/{modules.order,modules.builtin}
          linux-binary-7.0;linux-base-7.0;usr/lib/modules/7.0/vmlinuz
          linux-modules-7.0;kmod, linux-base-7.0;usr/lib/modules/7.0/a.ko
          kmod;;unwanted
          """,
          "Ubuntu",
          """
          linux-image-virtual;linux-image-7.0;
          linux-image-7.0;linux-base, linux-modules-7.0;boot/vmlinuz-7.0
          linux-image-unsigned-7.0;linux-modules-7.0;unwanted
          linux-modules-7.0;linux-image-7.0 | linux-image-unsigned-7.0;lib/modules/7.0/{modules.order,modules.builtin,a.ko}
          linux-base;;unwanted
          """);

  private static final String PUBLISH =
      """
      mkdir -p archive state/lists/partial none && touch state/status
      while IFS=';' read -r name depends files; do
        mkdir -p "$name/DEBIAN" && chmod 755 "$name/DEBIAN"
        printf 'Package: %s\\nVersion: 1\\nArchitecture: all\\nMaintainer: t\\nDescription: t\\n' "$name" >control
        [ -z "$depends" ] || echo "Depends: $depends" >>control
        cp control "$name/DEBIAN"
        for file in $(eval echo "$files"); do echo kernel/a.ko | install -D /dev/stdin "$name/$file"; done
        deb=archive/$name.deb
        dpkg-deb -Znone -b "$name" "$deb"
        printf '%s\\nFilename: %s\\nSize: %s\\nSHA256: %.64s\\n\\n' \\
          "$(cat control)" "$name.deb" "$(stat -c %s "$deb")" "$(sha256sum "$deb")" >>archive/Packages
      done <packages
      echo "deb [trusted=yes] copy:$PWD/archive ./" >sources.list
      cat >apt.conf <<END
      Dir::Etc "$PWD"; Dir::Etc::Parts "none"; Dir::Etc::SourceParts "none"; Dir::Cache "$PWD/state";
      Dir::State "$PWD/state"; Dir::State::status "$PWD/state/status"; APT::Sandbox::User "$(id -un)";
      END
      apt-get update
      """;

  @TempDir Path home;

  private void shell(String script) throws IOException, InterruptedException {
    Path output = home.resolve("output");
    ProcessBuilder builder =
        new ProcessBuilder("bash", "-ec", script)
            .directory(home.toFile())
            .redirectErrorStream(true)
            .redirectOutput(output.toFile());
    builder.environment().put("HOME", home.toString());
    builder.environment().put("APT_CONFIG", home.resolve("apt.conf").toString());
    int status = builder.start().waitFor();
    assertThat(status).as("%s%n%s", script, Files.readString(output)).isZero();
  }

  private static String find(String regex, String text) {
    Matcher matcher = Pattern.compile(regex, Pattern.DOTALL).matcher(text);
    assertThat(matcher.find()).as(regex).isTrue();
    return matcher.group(1);
  }

  private static String recipeInManual() throws IOException {
    return find(
        "### The guest's kernel.*?```sh\n(.*?)```",
        Files.readString(CHECKOUT.resolve("docs/rungs.md")));
  }

  @ParameterizedTest
  @ValueSource(strings = {"Debian 12", "Debian sid", "Ubuntu"})
  void theCommandsOfTheErrorAndOfTheManualUnpackAWholeKernel(String distribution) throws Exception {
    assumeTrue(
        Files.exists(Path.of("/usr/bin/apt-get")),
        "the commands are for apt, which is not installed");
    Files.writeString(home.resolve("packages"), ARCHIVES.getOrDefault(distribution, ""));
    shell(PUBLISH);
    for (String recipe : List.of(GuestKernel.RECIPE, recipeInManual())) {
      shell("rm -rf guest-kernel\n" + recipe);
      Path root = home.resolve("guest-kernel");
      assertThat(GuestKernel.in(root).modules().resolve("a.ko")).isRegularFile();
      assertThat(root.resolve("unwanted")).doesNotExist();
    }
  }

  @Test
  void verifyChoosesTheSamePackages() throws IOException {
    assertThat(Files.readString(CHECKOUT.resolve("verify")))
        .containsIgnoringWhitespaces(find("(\\$\\(apt-cache .*'\\))", GuestKernel.RECIPE));
  }
}
