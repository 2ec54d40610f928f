package aegis.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import aegis.host.audit.AuditWriter;
import aegis.host.audit.ChainReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** The audit log that a host shares with all others of the same user and state folder. */
public final class AuditLog {
  private final AuditWriter audit;

  AuditLog(AuditWriter audit) {
    this.audit = audit;
  }

  /** Returns the folder of the log's files. It does not exist before the first record. */
  public Path folder() {
    return audit.folder();
  }

  /** Gives each record, oldest first, as one line of JSON. This does not check them. */
  public void read(Consumer<String> reader) throws IOException {
    audit.catchUp();
    ChainReader.lines(folder(), (file, number, line) -> reader.accept(new String(line, UTF_8)));
  }

  /** Checks each record against its hash and against the one before it. */
  public Verification verify() throws IOException {
    audit.catchUp();
    return new Verification(ChainReader.verify(folder(), audit.timeout()));
  }

  /** What a check of the log found. */
  public static final class Verification {
    private final ChainReader reading;

    private Verification(ChainReader reading) {
      this.reading = reading;
    }

    /** Returns the place and kind of the first 100 breaks; nothing if the chain is intact. */
    public List<String> faults() {
      return reading.faults();
    }

    /** Returns the number of intact records. */
    public long records() {
      return reading.records();
    }

    /** Returns the {@code seq} of the oldest: above 1 once old files are gone, and 0 if none. */
    public long first() {
      return reading.first();
    }

    /**
     * Returns the hash of the newest. Kept elsewhere, it shows a later rewrite of the whole log.
     */
    public Optional<String> lastHash() {
      return reading.lastHash();
    }
  }
}
