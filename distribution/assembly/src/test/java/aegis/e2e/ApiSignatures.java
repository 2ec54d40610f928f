package aegis.e2e;

import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Lists the parts of a type that code in another module can rely on, one signature per line. */
final class ApiSignatures {
  private static final int API_MODIFIERS =
      Modifier.PUBLIC | Modifier.PROTECTED | Modifier.STATIC | Modifier.FINAL | Modifier.ABSTRACT;

  private ApiSignatures() {}

  static List<String> of(Class<?> type) {
    for (Class<?> each = type; each != null; each = each.getEnclosingClass()) {
      if (!isVisible(each.getModifiers())) {
        return List.of();
      }
    }
    List<String> lines = new ArrayList<>(List.of(typeSignature(type)));
    Stream.of(type.getDeclaredFields(), type.getDeclaredConstructors(), type.getDeclaredMethods())
        .<Member>flatMap(Arrays::stream)
        .filter(member -> isVisible(member.getModifiers()) && !member.isSynthetic())
        .forEach(
            member ->
                lines.add(
                    type.getName()
                        + " "
                        + signature(member)
                        + " "
                        + modifiers(member.getModifiers())));
    return lines;
  }

  private static boolean isVisible(int modifiers) {
    return Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers);
  }

  private static String modifiers(int all) {
    return "[" + Modifier.toString(all & API_MODIFIERS) + "]";
  }

  /** A new subtype breaks a caller's switch, and a new abstract method breaks an implementation. */
  private static String typeSignature(Class<?> type) {
    Stream<Type> supertypes =
        Stream.concat(
            Stream.ofNullable(type.getGenericSuperclass()), Stream.of(type.getGenericInterfaces()));
    Stream<String> abstractMethods =
        Stream.of(type.getMethods())
            .filter(method -> Modifier.isAbstract(method.getModifiers()))
            .map(method -> method.getName() + "/" + method.getParameterCount());
    return type.getName()
        + (type.isInterface() ? " INTERFACE " : " CLASS ")
        + modifiers(type.getModifiers())
        + clause(" extends ", supertypes.map(Type::getTypeName))
        + (type.isSealed()
            ? clause(" permits ", Stream.of(type.getPermittedSubclasses()).map(Class::getName))
            : clause(" demands ", abstractMethods));
  }

  private static String signature(Member member) {
    if (member instanceof Field field) {
      return field.getName() + ": " + field.getGenericType().getTypeName();
    }
    Executable code = (Executable) member;
    String parameters =
        Stream.of(code.getGenericParameterTypes())
            .map(Type::getTypeName)
            .collect(Collectors.joining(", ", "(", code.isVarArgs() ? "...)" : ")"));
    String call =
        code instanceof Method method
            ? method.getName() + parameters + ": " + method.getGenericReturnType().getTypeName()
            : "new" + parameters;
    return call
        + clause(" throws ", Stream.of(code.getGenericExceptionTypes()).map(Type::getTypeName));
  }

  private static String clause(String word, Stream<String> names) {
    String list = names.sorted().collect(Collectors.joining(", "));
    return list.isEmpty() ? "" : word + list;
  }
}
