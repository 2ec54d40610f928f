package aegis.e2e.network;

import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.Workspace;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** Netty and Bouncy Castle can fail as named modules in ways that the class path never shows. */
class ModulePathIT {
  private static final String APPLICATION =
      """
      import aegis.api.*;
      import aegis.host.*;
      import aegis.host.config.*;
      import java.nio.file.Path;

      class Application {
        public static void main(String[] words) {
          System.out.println(ModuleLayer.boot().findModule("aegis.secrets").isPresent());
          try (Aegis aegis = Aegis.builder().plugins(Path.of(words[0])).build()) {
            Tool tool = Config.read(Path.of("aegis.yaml")).tool("ask");
            System.out.print(aegis.grant(tool).capability().invoke(Request.empty()).stdoutText());
          }
        }
      }
      """;

  @Test
  void anApplicationOnTheModulePathUsesASecret() throws Exception {
    Live.program("curl");
    Workspace here = Workspace.of(User.leastPrivileged()).require("process");
    Path home = here.distribution().home();
    here.write("Application.java", APPLICATION);
    try (Api api = new Api(here.folder())) {
      here.write(
          "aegis.yaml",
          "tools: {ask: {command: [sh, -c, 'curl -sS -H \"Authorization: Bearer $TOKEN\" $API'], %s}}"
              .formatted(api.grants()));
      String script =
          """
          "$JAVA_HOME/bin/javac" -proc:none -cp "$0/lib/*" Application.java &&
            "$JAVA_HOME/bin/java" $AEGIS_JAVA_OPTS -p "$0/lib:$0/lib/secrets" -cp . \\
              --add-modules aegis.host,ALL-DEFAULT Application "$0/plugins"
          """;
      Api.trusting(here.shell(script).with(home.toString()))
          .run()
          .assertPrinted("true\n" + Api.ECHO);
    }
  }
}
