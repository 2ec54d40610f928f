class Greeting {
  public static void main(String[] arguments) {
    System.out.println("built by Maven");
  }
}
