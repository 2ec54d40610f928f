package aegis.host;

import static org.assertj.core.api.Assertions.assertThat;

import aegis.api.Capability;
import aegis.api.Label;
import aegis.api.Limit;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Restriction;
import aegis.spi.Exit;
import aegis.spi.RungException;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** Closing a host delivers all of its notices, so each test closes it and then looks. */
class NoticesTest extends HostFixture {
  @Test
  void aCallThatCompletesIsNotAnnouncedWhateverItsStatus() {
    Aegis host = host();

    host.grant(tool("false").build()).capability().invoke(Request.empty());
    host.grant(tool("cat").build()).capability().open(Request.empty()).kill();

    host.close();
    assertThat(notices).isEmpty();
  }

  @Test
  void aRefusalByTheFlowRulesIsAnnouncedOnceAndItsRepeatsAreCounted() throws IOException {
    List<Notice> heard = new CopyOnWriteArrayList<>();
    Aegis host = start(builder().rung(rung).notices(heard::add));
    Capability writer = host.grant(tool("cat").write(folder("out")).build()).capability();
    host.conversation().receive(Label.of(Set.of("hr"), Set.of()));

    for (int i = 0; i < 100; i++) {
      assertThat(writer.invoke(Request.empty())).isInstanceOf(Outcome.Refused.class);
    }

    host.close();
    assertThat(heard)
        .extracting(Notice::tool)
        .containsExactly(Optional.of("sample"), Optional.of("sample"));
    assertThat(heard.get(0).text()).startsWith("tool \"sample\" was refused").contains("tagged hr");
    assertThat(heard.get(1).text()).contains("repeats", ": 99.", "aegis audit");
  }

  @Test
  void eachKindOfRefusalAndFailureIsAnnouncedAndQuotesNoArgument() {
    ScriptedRung faulty = new ScriptedRung();
    Aegis host = host(faulty);
    Capability cat = host.grant(tool("cat").build()).capability();
    Capability scripted = host.grant(tool("true").rung(ScriptedRung.NAME).build()).capability();

    cat.invoke(Request.empty().withArgument("PAYLOAD", "PAYLOAD"));
    Capability once = cat.delegate(Restriction.none().withCalls(1)).capability();
    once.invoke(Request.empty());
    once.invoke(Request.empty());
    host.grant(tool("sleep", "60").limit(Limit.TIME, "1ms").build())
        .capability()
        .invoke(Request.empty());
    cat.open(Request.empty());
    assertThat(rung.lastLaunch().network().resolves("example.com")).isFalse();
    faulty.exit = Exit.killed();
    scripted.invoke(Request.empty());
    faulty.onStart =
        () -> {
          throw new RungException("no engine", "Install one");
        };
    AtomicBoolean hasThrown = new AtomicBoolean();
    faulty.onClose =
        () -> {
          if (faulty.started.get() == 2 && !hasThrown.getAndSet(true)) {
            throw new IllegalStateException("still mounted");
          }
        };
    scripted.invoke(Request.empty());

    host.close();
    assertThat(notices)
        .satisfiesExactlyInAnyOrder(
            text -> assertThat(text).contains("do not fit").doesNotContain("PAYLOAD"),
            text -> assertThat(text).contains("budget is spent"),
            text -> assertThat(text).contains("time limit"),
            text -> assertThat(text).contains("refused example.com", "To allow it"),
            text -> assertThat(text).contains("the sandbox was killed"),
            text -> assertThat(text).contains("no engine. Install one"),
            text -> assertThat(text).contains("could not close", "still mounted"));
  }

  @Test
  void inventedNamesStayOneLineEachAndCannotCrowdOutAToolsFailure() {
    Aegis host = host();

    for (int i = 0; i < 1000; i++) {
      host.conversation().refused(i + "\u001b[8m\naegis: " + "x".repeat(5000), "tools/call", "no");
    }
    host.grant(tool("cat").build()).capability().invoke(Request.empty().withArgument("a", "1"));

    host.close();
    assertThat(notices)
        .hasSize(20 + 2)
        .allMatch(text -> text.length() < 1100 && text.chars().allMatch(c -> c >= ' '))
        .anyMatch(text -> text.contains("do not fit"));
  }

  @Test
  void aListenerThatHangsHoldsUpNoCall() {
    CompletableFuture<Void> never = new CompletableFuture<>();
    Aegis host = start(builder().rung(rung).notices(notice -> never.join()));
    Capability slow = host.grant(tool("sleep", "60").limit(Limit.TIME, "1ms").build()).capability();

    host.notice("first");

    assertThat(slow.invoke(Request.empty())).isInstanceOf(Outcome.LimitExceeded.class);
    host.close();
    never.complete(null);
  }
}
