package aegis.e2e.network;

import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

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

  @ParameterizedTest(name = "as a dependency: {0}")
  @ValueSource(booleans = {true, false})
  void anApplicationOnTheModulePathUsesASecret(boolean asDependency) throws Exception {
    Live.program("curl");
    UserWorkspace here = UserWorkspace.of(User.leastPrivileged()).require("process");
    Path home = here.distribution().home();
    here.write("Application.java", APPLICATION);
    try (TokenHttpsServer api = new TokenHttpsServer(here.folder())) {
      here.write(
          "aegis.yaml",
          "tools: {ask: {command: [sh, -c, 'curl -sS -H \"Authorization: Bearer $TOKEN\" $API'], %s}}"
              .formatted(api.grants()));
      String script =
          """
          mkdir rungs modules && cp "$0"/plugins/* rungs/ && if $1; then
            mv rungs/aegis-secrets-* modules/ && "$JAVA_HOME/bin/jar" xf modules/* META-INF/lib
          fi &&
            "$JAVA_HOME/bin/javac" -proc:none -cp "$0/lib/*" Application.java &&
            "$JAVA_HOME/bin/java" $AEGIS_JAVA_OPTS -p "$0/lib:modules:META-INF/lib" -cp . \\
              --add-modules aegis.host,ALL-DEFAULT Application rungs
          """;
      TokenHttpsServer.trusting(here.shell(script).with(home.toString(), "" + asDependency))
          .run()
          .assertPrinted(asDependency + "\n" + TokenHttpsServer.ECHO);
    }
  }
}
