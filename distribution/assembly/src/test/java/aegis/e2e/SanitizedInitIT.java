package aegis.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.e2e.fixture.Distribution;
import aegis.e2e.fixture.LongTest;
import aegis.e2e.fixture.User;
import aegis.e2e.fixture.UserWorkspace;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/**
 * The kit, on an init built with the address and undefined sanitizers, which end it at the first
 * fault. It takes Landlock to be Linux 5.19's, so that what stands in on old kernels runs too.
 */
class SanitizedInitIT {
  @Test
  void noCheckFailsOnProcess() throws IOException {
    assertKitPasses("process");
  }

  @Test
  @LongTest
  void noCheckFailsOnProcessLandlock() throws IOException {
    assertKitPasses("process-landlock");
  }

  private static void assertKitPasses(String rung) throws IOException {
    Distribution distribution = Distribution.unpack(User.BUILDER);
    UserWorkspace here =
        UserWorkspace.of(User.BUILDER).require(rung).using(distribution).withOwnState();
    here.shell(
            """
            init=aegis/init/init-$(uname -m) && mkdir -p aegis/init &&
            gcc -std=gnu11 -g -O1 -pthread -fsanitize=address,undefined -fno-sanitize-recover=all \
              -DMAX_LANDLOCK_ABI=2 -o "$init" "$SOURCES"/*.c &&
            "$JAVA_HOME/bin/jar" --update --file "$JAR" "$init"
            """)
        .env("SOURCES", Distribution.CHECKOUT.resolve("plugins/lib-init/src/main/c"))
        .env("JAR", distribution.jar("lib-init"))
        .succeed();
    assertThat(here.aegis("doctor").succeed().stdout()).contains("Landlock 2");
    ConformIT.assertPassed(here.aegis("conform", rung, "--json", "--calls", "32").run());
  }
}
