package aegis.e2e.programs;

import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.TempFolders;
import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.nio.file.Path;

/** Copies the small projects under {@code src/test/toolchains}, for a user with a lived-in home. */
final class SampleProjects {
  static final User USER = User.leastPrivileged();

  private static final Path SOURCES =
      Distribution.CHECKOUT.resolve("distribution/assembly/src/test/toolchains");

  /** Maven copies what the sample needs from the builder's repository. */
  private static final String SETTINGS =
      """
      <settings><profiles><profile>
        <id>builder</id>
        <activation><activeByDefault>true</activeByDefault></activation>
        <repositories><repository><id>central</id><url>file:%s</url></repository></repositories>
        <pluginRepositories>
          <pluginRepository><id>central</id><url>file:%<s</url></pluginRepository>
        </pluginRepositories>
      </profile></profiles></settings>
      """;

  private static Path home;

  private SampleProjects() {}

  /**
   * Returns a home with a git identity, rustup's folders, and a Maven repository for the sample.
   */
  static synchronized Path home() throws IOException {
    if (home == null) {
      UserWorkspace made = UserWorkspace.of(User.BUILDER);
      made.write(".gitconfig", "[user]\nname = Tool\nemail = tool@example.com\n");
      made.write("settings.xml", SETTINGS.formatted(System.getProperty("localRepository")));
      made.shell(
              """
              set -e
              mkdir .cargo .rustup && cp -R "$SAMPLE" sample
              mvn -B -q -s settings.xml -gs settings.xml -Dmaven.repo.local="$PWD/.m2/repository" -f sample compile
              rm -r sample settings.xml && chown -R --reference="$OWNER" .
              """)
          .env("SAMPLE", SOURCES.resolve("maven"))
          .env("OWNER", TempFolders.folder("owner", USER))
          .env("MAVEN_OPTS", "-XX:TieredStopAtLevel=1")
          .succeed();
      home = made.folder();
    }
    return home;
  }

  /** Returns a new copy of a project, in which its script {@code prepare} has run. */
  static UserWorkspace copy(String name) throws IOException {
    UserWorkspace copy = UserWorkspace.of(USER);
    String script = "cp -R \"$0/.\" . && chown -R --reference=. .";
    new TestCommand(
            User.BUILDER, copy.folder(), "sh", "-c", script, SOURCES.resolve(name).toString())
        .succeed();
    shell(copy, "[ ! -f prepare ] || sh -e prepare").succeed();
    return copy;
  }

  static TestCommand shell(UserWorkspace project, String script) throws IOException {
    return project.shell(script).env("HOME", home());
  }
}
