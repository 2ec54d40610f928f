package aegis.api;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.reflect.Modifier;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A new sealed subtype breaks callers' switches, and no binary check notices it. */
class SurfaceTest {
  /** Lists each subtype as {@code PARENT > CHILD}, and fails at one that anyone could extend. */
  private static Stream<String> hierarchy(Class<?> type) {
    if (Modifier.isFinal(type.getModifiers())) {
      return Stream.of();
    }
    assertThat(type).isSealed();
    return Stream.of(type.getPermittedSubclasses())
        .flatMap(sub -> Stream.concat(Stream.of(name(type) + " > " + name(sub)), hierarchy(sub)));
  }

  private static String name(Class<?> type) {
    return type.getCanonicalName().replace("aegis.api.", "");
  }

  @Test
  void eachSealedTypePermitsExactlyTheseSubtypes() {
    assertThat(
            Stream.of(Capability.class, Grant.class, Session.class, Outcome.class)
                .flatMap(SurfaceTest::hierarchy))
        .containsExactlyInAnyOrder(
            "Capability > mint.MintedCapability",
            "Grant > mint.MintedGrant",
            "Session > mint.MintedSession",
            "Outcome > Outcome.Completed",
            "Outcome > Outcome.Refused",
            "Outcome > Outcome.LimitExceeded",
            "Outcome > Outcome.Severed",
            "Outcome > Outcome.Failed",
            "Outcome.Completed > mint.MintedOutcome.Completed",
            "Outcome.Refused > mint.MintedOutcome.Refused",
            "Outcome.LimitExceeded > mint.MintedOutcome.LimitExceeded",
            "Outcome.Severed > mint.MintedOutcome.Severed",
            "Outcome.Failed > mint.MintedOutcome.Failed");
  }

  @Test
  void theModuleShowsItsMintOnlyToTheHostAndTheTestLibraryAndNeedsNothingAtRunTime()
      throws URISyntaxException {
    Path classes = Path.of(Label.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    ModuleDescriptor module = ModuleFinder.of(classes).find("aegis.api").orElseThrow().descriptor();

    assertThat(module.exports())
        .extracting(export -> export.source() + " " + new TreeSet<>(export.targets()))
        .containsExactlyInAnyOrder(
            "aegis.api []",
            "aegis.spi []",
            "aegis.api.mint [aegis.host, aegis.test]",
            "aegis.spi.secrets [aegis.host, aegis.secrets]");
    assertThat(module.opens()).isEmpty();
    assertThat(module.isOpen()).isFalse();
    assertThat(module.requires())
        .filteredOn(it -> !it.modifiers().contains(ModuleDescriptor.Requires.Modifier.STATIC))
        .extracting(ModuleDescriptor.Requires::name)
        .containsExactly("java.base");
  }
}
