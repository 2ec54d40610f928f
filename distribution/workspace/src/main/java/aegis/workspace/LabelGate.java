package aegis.workspace;

import aegis.api.Label;
import aegis.host.Conversation;
import aegis.host.Exchange;
import java.io.IOException;
import java.util.function.Supplier;

/**
 * Admits each request of a conversation to a workspace, and keeps their labels joined. The
 * workspace's files may hold anything that was ever sent in, so its label is stored first.
 */
final class LabelGate {
  /** Where the workspace's label is kept. */
  interface Store {
    void save(Label label) throws IOException;
  }

  private final Conversation conversation;
  private final Store store;
  private volatile Label label;

  LabelGate(Conversation conversation, Label label, Store store) {
    this.conversation = conversation;
    this.label = label;
    this.store = store;
  }

  Label label() {
    return label;
  }

  /** Tells whether the conversation holds nothing that has not been admitted. */
  boolean isCurrent() {
    return label.join(conversation.label()).equals(label);
  }

  /** Takes the host's flow check and audit of the request. */
  Exchange admit(Supplier<Exchange> request) throws RefusalException {
    conversation.receive(label);
    Exchange exchange = request.get();
    if (exchange.refusal().isPresent()) {
      throw new RefusalException(StepEnding.refused(exchange.refusal().get()));
    }
    try {
      join(conversation.label());
    } catch (IOException e) {
      exchange.severed(0);
      throw new RefusalException(
          StepEnding.refused("the workspace's label could not be stored. Its disk may be full"));
    }
    conversation.receive(label);
    return exchange;
  }

  private synchronized void join(Label more) throws IOException {
    Label joined = label.join(more);
    if (!joined.equals(label)) {
      store.save(joined);
      label = joined;
    }
  }
}
