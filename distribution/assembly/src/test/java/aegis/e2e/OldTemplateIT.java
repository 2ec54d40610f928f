package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** A rung from the template of release 0.1.0, packed as that template's build packed it. */
class OldTemplateIT {
  private static final String BUILD =
      """
      set -e
      "$JAVA_HOME/bin/javac" -proc:none -p "$1/lib/aegis-api-$2.jar" -d classes \
        "$0"/module-info.java "$0"/aegis/template/*.java
      printf 'Plugin-Id: old\\nPlugin-Version: 1.0.0\\nPlugin-Requires: >=0.1.0\\n' >manifest
      mkdir plugins
      "$JAVA_HOME/bin/jar" -cfm plugins/old.jar manifest -C classes .
      """;

  @Test
  void itLoadsWithNoOtherPluginAndConfinesATool() throws IOException {
    UserWorkspace here = UserWorkspace.of(User.BUILDER).require("process");
    Live.program("bwrap");
    Path sources = Distribution.CHECKOUT.resolve("plugins/conformance/src/test/template-0.1.0");
    here.shell(BUILD)
        .with(sources.toString(), here.distribution().home().toString(), Distribution.VERSION)
        .succeed();
    here.write("granted", "yes\n");
    here.write("other", "no\n");

    CommandResult result =
        here.aegis("run", "--rung", "bubblewrap", "--read", "granted", "cat", "granted", "other")
            .env("AEGIS_PLUGINS", here.path("plugins"))
            .run();

    assertThat(result.assertStatus(1).stdout()).isEqualTo("yes\n");
  }
}
