package aegis.spi;

/**
 * The sandbox works, but the tool's program could not be started in it. Throw it from {@link
 * Sandbox#start} or {@link Running#await}; the command line then exits 127 or 126, as a shell does.
 */
public final class ProgramException extends RungException {
  private static final long serialVersionUID = 1L;

  private final boolean found;

  private ProgramException(String reason, String fix, boolean found) {
    super(reason, fix);
    this.found = found;
  }

  /** The program, or its interpreter, is not in the sandbox. */
  public static ProgramException notFound(String reason, String fix) {
    return new ProgramException(reason, fix, false);
  }

  /** The program is there, but cannot be executed. */
  public static ProgramException notExecutable(String reason, String fix) {
    return new ProgramException(reason, fix, true);
  }

  /** Tells whether the program was there. */
  public boolean found() {
    return found;
  }
}
