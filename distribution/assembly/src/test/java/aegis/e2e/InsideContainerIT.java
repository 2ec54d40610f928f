package aegis.e2e;

import aegis.e2e.fixture.CommandResult;
import aegis.e2e.fixture.TemporaryEngine;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** Aegis itself in a container with an engine's default settings, which refuse it namespaces. */
class InsideContainerIT {
  private static CommandResult inside(String arguments) throws IOException {
    UserWorkspace here = UserWorkspace.of(User.BUILDER);
    String script =
        """
        for folder in /usr /etc/alternatives /etc/java* "$JAVA_HOME" "${AEGIS%/bin/aegis}"; do
          [ ! -d "$folder" ] || mounts+=(--volume "$folder:$folder:ro")
        done
        podman run --rm --network=none --volume /usr/bin:/bin:ro "${mounts[@]}" --user 1000 \
          --tmpfs /tmp --tmpfs /state:mode=1777 --env JAVA_HOME --env AEGIS_CLASS_CACHE \
          --env AEGIS_STATE=/state/aegis --workdir /tmp localhost/small "$AEGIS" \
        """;
    return new TemporaryEngine("podman", User.BUILDER).shell(here, script + arguments).run();
  }

  @Test
  void processRefusesAndNamesTheRungThatWorks() throws IOException {
    inside("run -- echo ran")
        .assertComplained(125, "user namespaces are refused", "process-landlock");
  }

  @Test
  void processLandlockPassesTheKit() throws IOException {
    ConformIT.assertPassed(inside("conform process-landlock --json"));
  }
}
