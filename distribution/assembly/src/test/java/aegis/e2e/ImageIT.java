package aegis.e2e;

import aegis.e2e.fixture.Live;
import aegis.e2e.fixture.TemporaryEngine;
import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** The container rung with an image, through each engine. */
@ParameterizedClass(name = "{0}")
@MethodSource("engines")
class ImageIT {
  @Parameter TemporaryEngine engine;

  static List<TemporaryEngine> engines() {
    return List.of(
        new TemporaryEngine("podman", User.BUILDER),
        new TemporaryEngine("podman", User.NOBODY),
        new TemporaryEngine("docker", User.BUILDER));
  }

  private TestCommand shell(String script) throws IOException {
    Live.assume(User.BUILDER.isRoot(), "only root can give an engine namespaces of its own");
    return engine.shell(UserWorkspace.of(engine.user()), "ENGINE=" + engine.name() + "; " + script);
  }

  /** Each call costs an engine a second, so this leaves out what the init alone decides. */
  @Test
  void itPassesTheKitAndLeavesNoContainer() throws IOException {
    ConformIT.assertNoneFailed(
        shell(
                """
                # With no cgroup, rootless Podman's own threads count toward this limit.
                [ $UID != 0 ] || limit=(--only 'process limit')
                "$AEGIS" conform container --json --option engine=$ENGINE --image localhost/small \
                  --only 'an image takes' --only 'cannot be changed' --only 'TCP listener' \
                  --only privilege --only 'hidden path' --only 'found in the tool' \
                  --only 'touches 512' --only revoking "${limit[@]}"
                test -z "$($ENGINE ps -aq)"
                """)
            .run());
  }

  @Test
  void anImageThatIsNotHereIsNeverFetched() throws IOException {
    shell("\"$AEGIS\" run --rung container --option engine=$ENGINE --image localhost/none -- true")
        .run()
        .assertComplained(125, "is not on this machine", "pull localhost/none");
  }
}
