package aegis.init;

import aegis.api.Limit;
import aegis.spi.Exit;
import aegis.spi.ProgramException;
import aegis.spi.RungException;

/** Reads an EXIT frame. */
final class ExitDecoder {
  private static final int ENOENT = 2;
  private static final int E2BIG = 7;
  private static final int ENOEXEC = 8;
  private static final int EACCES = 13;
  private static final int ENOTDIR = 20;

  private ExitDecoder() {}

  @SuppressWarnings("EnumOrdinal") // The C header is generated from the same order.
  static Exit of(Frame frame, String program, boolean inImage) throws RungException {
    return switch (ExitKind.values()[frame.stream()]) {
      case EXITED -> Exit.withCode(frame.number() & 0xFF);
      case SIGNALLED -> Exit.bySignal(frame.number() & 0x7F);
      case OUT_OF_MEMORY -> Exit.atLimit(Limit.MEMORY);
      case NOT_STARTED -> throw notStarted(frame.number(), program, inImage);
    };
  }

  private static ProgramException notStarted(int errno, String program, boolean inImage) {
    return switch (errno) {
      case ENOENT, ENOTDIR ->
          ProgramException.notFound(
              program
                  + ", or the interpreter or loader that it names, is not in the "
                  + (inImage ? "image" : "sandbox"),
              inImage
                  ? "Check the name, or use an image that has it"
                  : "Check the name, and grant the folder that it is installed in");
      case ENOEXEC ->
          ProgramException.notExecutable(
              program + " is not a program for this machine",
              "If it is a script, start it with a line such as #!/bin/sh");
      case EACCES ->
          ProgramException.notExecutable(
              program + " may not be executed in the sandbox",
              "Check its mode, that its interpreter is granted, and that its mount is not noexec");
      case E2BIG ->
          ProgramException.notExecutable(
              "the arguments and variables of " + program + " are too long for Linux",
              "Pass large values on stdin");
      default ->
          ProgramException.notExecutable(program + " did not start (errno " + errno + ")", "");
    };
  }
}
