package aegis.daemon.call;

import java.io.IOException;

/** Gives the commands of clients their meaning. The command line implements it. */
public interface CallService {
  /** A call that is ready, and has not yet run or been audited. */
  interface Prepared extends AutoCloseable {
    /** Returns the tool's name. */
    String tool();

    /** Returns what the client should write to stdout if the daemon dies. */
    byte[] outputIfLost() throws IOException;

    /** Runs the tool, and returns the command's exit status. */
    int run(ClientProcess client);

    @Override
    void close();
  }

  /** Returns the most calls that may run at once. */
  int capacity();

  /** Any thread may call this. */
  Prepared prepare(CallRequest request) throws DeclinedException;

  /** Does now the slow work that the first calls would do. It runs no tool, and audits nothing. */
  void warmUp();

  /** Frees what has been kept for too long. It is called a few times a second. */
  void expire();
}
