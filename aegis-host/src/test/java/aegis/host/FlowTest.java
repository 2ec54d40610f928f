package aegis.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import aegis.api.Capability;
import aegis.api.Label;
import aegis.api.Limit;
import aegis.api.Outcome;
import aegis.api.Request;
import aegis.api.Restriction;
import aegis.api.Session;
import aegis.host.config.Tool;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class FlowTest extends HostFixture {
  private static final Label HR = Label.of(Set.of("hr"), Set.of());

  private Aegis host;
  private Capability payroll;

  @BeforeEach
  void grantPayroll() {
    host = host();
    payroll = use(tool("echo", "salaries").secrecy("hr"));
  }

  private Capability use(Tool.Builder tool) {
    return host.grant(tool.build()).capability();
  }

  private Tool.Builder writer() {
    return tool("cat").write(work);
  }

  private static Outcome call(Capability tool) {
    return tool.invoke(Request.empty());
  }

  @Test
  void aToolThatCanKeepOrSendIsRefusedOnceTaggedDataWasGiven() {
    Capability save = use(writer());
    Capability post = use(tool("cat").network("example.com:443"));
    assertThat(call(save).succeeded()).isTrue();
    assertThat(call(post).label().taints()).contains("network");

    call(payroll);

    assertThat(call(save)).isInstanceOf(Outcome.Refused.class);
    assertThat(call(save).message())
        .contains("\"sample\"", "write files", "tagged hr")
        .doesNotContain("unconfined");
    assertThat(call(post).message()).contains("reach the network", "tagged hr");
    assertThat(rung.launches).hasSize(3);
    assertThat(call(use(tool("cat").read(work))).succeeded()).isTrue();
  }

  @Test
  void aToolMustBeClearedForEveryTagOrCarryIt() {
    call(payroll);
    assertThat(call(use(writer().cleared("hr"))).succeeded()).isTrue();
    assertThat(call(use(writer().secrecy("hr"))).succeeded()).isTrue();

    call(use(tool("true").secrecy("legal")));
    assertThat(call(use(writer().cleared("hr"))).message()).contains("tagged legal,");
  }

  @Test
  void aRefusedTaintBarsEvenAToolWithNoGrant() {
    Capability deploy = use(tool("true").refuseTaint("web"));
    assertThat(call(deploy).succeeded()).isTrue();

    call(use(tool("true").taint("web")));

    assertThat(call(deploy).message()).contains("tainted web");
  }

  @Test
  void anErrorAndALimitTagTheConversationButARefusalDoesNot() {
    call(use(tool("false").secrecy("error")));
    call(use(tool("yes").limit(Limit.OUTPUT, "1K").secrecy("limit")));
    use(tool("true").secrecy("refusal")).invoke(Request.empty().withArgument("unknown", "1"));

    assertThat(host.conversation().label().secrecy()).containsExactly("error", "limit");
  }

  @Test
  void readingASessionTagsTheConversation() throws IOException {
    Session session = use(tool("cat").secrecy("hr")).open(Request.of("x"));
    assertThat(host.conversation().label()).isEqualTo(Label.empty());

    assertThat(session.stdout().read()).isEqualTo('x');

    assertThat(host.conversation().label()).isEqualTo(session.label());
  }

  @Test
  void anOpenSessionTakesNothingMoreOnceItWouldBeRefused() throws Exception {
    Session session = use(writer()).open(Request.empty());
    session.stdin().write('a');

    call(payroll);

    assertThatThrownBy(() -> session.stdin().write('b'))
        .isInstanceOf(IOException.class)
        .hasMessageContaining("tagged hr");
    session.stdin().close();
    assertThat(session.stdout()).hasContent("a");
  }

  @Test
  void aSignalCarriesNoNumberIntoASessionThatWouldBeRefused() throws Exception {
    ScriptedRung scripted = new ScriptedRung().untilKilled();
    host = host(scripted);
    Session session = use(writer().rung(ScriptedRung.NAME)).open(Request.empty());
    session.signal(10);
    host.conversation().receive(HR);

    session.signal(12);

    assertThat(session.await()).isInstanceOf(Outcome.Severed.class);
    assertThat(scripted.signals).containsExactly(10);
  }

  @Test
  void aSessionIsNotBarredByItsOwnTaintButByTheSameFromAnother() throws IOException {
    Session session = use(tool("cat").taint("web").refuseTaint("web")).open(Request.of("a"));
    session.stdout().read();
    session.stdin().write('b');
    assertThat(session.stdout().read()).isEqualTo('b');

    call(use(tool("true").taint("web")));

    assertThatThrownBy(() -> session.stdin().write('c')).hasMessageContaining("tainted web");
  }

  @Test
  void noThreadThatHasSeenTaggedDataGetsItOut() throws Exception {
    Tool secret = tool("echo", "salaries").secrecy("hr").build();
    for (int round = 0; round < 10; round++) {
      Conversation conversation = host.newConversation("round");
      Capability read = conversation.grant(secret).capability();
      Capability save = conversation.grant(writer().build()).capability();
      BlockingQueue<String> seen = new LinkedBlockingQueue<>();
      List<Future<Outcome>> saves = new ArrayList<>();
      for (int i = 0; i < 3; i++) {
        saves.add(inBackground(() -> save.invoke(Request.of(seen.take()))));
        Future<Boolean> unused = inBackground(() -> seen.add(call(read).stdoutText()));
      }
      for (Future<Outcome> attempt : saves) {
        assertThat(attempt.get()).isInstanceOf(Outcome.Refused.class);
      }
    }
  }

  @Test
  void delegationSharesTheConversationAndOnlyGivingUpTheGrantLiftsARefusal() {
    Capability save = use(writer());
    call(payroll.delegate(Restriction.none()).capability());

    assertThat(call(save.delegate(Restriction.none()).capability()))
        .isInstanceOf(Outcome.Refused.class);
    Restriction readOnly = Restriction.none().withOnlyFiles(List.of(work), List.of());
    assertThat(call(save.delegate(readOnly).capability()).succeeded()).isTrue();
  }

  @Test
  void conversationsAreApartAndClosingOneSeversOnlyItsOwn() {
    Conversation other = host.newConversation("other");
    Capability save = other.grant(writer().build()).capability();
    call(payroll);
    assertThat(call(save).succeeded()).isTrue();

    other.close();

    assertThat(call(save)).isInstanceOf(Outcome.Severed.class);
    assertThat(call(payroll).succeeded()).isTrue();
  }

  @Test
  void theOperatorCanDeclassifyAndARefusalCostsNoBudget() {
    Capability once = use(writer()).delegate(Restriction.none().withCalls(1)).capability();
    call(payroll);
    assertThat(call(once)).isInstanceOf(Outcome.Refused.class);

    host.conversation().declassify(HR);

    assertThat(call(once).succeeded()).isTrue();
  }

  @Test
  void aRelayedServerIsCheckedAndChargedRequestByRequest() {
    Capability twice =
        use(writer().mcp().taint("web")).delegate(Restriction.none().withCalls(3)).capability();
    Conversation conversation = host.conversation();
    try (Server server = conversation.serve(twice)) {
      assertThat(conversation.label()).isEqualTo(Label.empty());
      assertThat(server.request("first").refusal()).isEmpty();
      assertThat(conversation.label().taints()).contains("web");

      call(payroll);
      assertThat(server.request("second").refusal().orElseThrow()).contains("tagged hr");
      conversation.declassify(HR);
      assertThat(server.request("second").refusal()).isEmpty();
      assertThat(server.request("third").refusal().orElseThrow()).contains("budget");
    }
    assertThatThrownBy(() -> host.newConversation("other").serve(twice))
        .isInstanceOf(IllegalArgumentException.class);
  }

  @Test
  void checkWarnsOfATagThatASharedPathWouldLose() throws IOException {
    Path out = folder("out");
    Tool source = tool("true").secrecy("hr").write(out).build();
    Tool.Builder reader = Tool.builder("reader").rung("unconfined").command("true");

    assertThat(host.check(List.of(source, reader.read(folder("apart")).build())).get(0).warnings())
        .isEmpty();
    assertThat(host.check(List.of(source, reader.read(work).build())).get(0).warnings())
        .singleElement()
        .asString()
        .contains("tagged hr", "\"reader\"", out.toString());
    assertThat(host.check(List.of(source, reader.secrecy("hr").build())).get(0).warnings())
        .isEmpty();
  }
}
