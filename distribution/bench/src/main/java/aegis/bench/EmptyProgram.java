package aegis.bench;

/** A Java program that does nothing, which shows what the JVM's own start costs. */
public final class EmptyProgram {
  private EmptyProgram() {}

  /** Returns at once. */
  public static void main(String[] arguments) {}
}
