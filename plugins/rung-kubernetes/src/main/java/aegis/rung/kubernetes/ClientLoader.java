package aegis.rung.kubernetes;

import aegis.init.PackedProgram;
import aegis.spi.Rung;
import aegis.spi.RungContext;
import aegis.spi.RungException;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;

/**
 * Loads this jar's other packages together with the Kubernetes client. The client is not packed in
 * META-INF/lib, because every start of a host would then unpack it and link it.
 */
final class ClientLoader {
  private static final String OWN_PACKAGES = ClientLoader.class.getPackageName() + ".";

  /** The pom packs the same list. */
  private static final List<String> LIBRARIES =
      List.of(
          "kubernetes-client-api",
          "kubernetes-httpclient-jdk",
          "kubernetes-model-core",
          "kubernetes-model-common",
          "jackson-annotations",
          "jackson-core",
          "jackson-databind",
          "jackson-dataformat-yaml",
          "snakeyaml-engine",
          "slf4j-api",
          "slf4j-nop");

  private ClientLoader() {}

  static Rung load(RungContext context) throws RungException {
    try {
      List<URL> urls = new ArrayList<>();
      urls.add(ClientLoader.class.getProtectionDomain().getCodeSource().getLocation());
      for (String library : LIBRARIES) {
        PackedProgram unpacked =
            PackedProgram.of(
                "kubernetes-" + library,
                forMachine ->
                    ClientLoader.class.getResourceAsStream("/META-INF/client/" + library + ".jar"),
                context);
        urls.add(unpacked.file().toUri().toURL());
      }
      return new URLClassLoader("aegis-kubernetes", urls.toArray(URL[]::new), new SharedClasses())
          .loadClass(OWN_PACKAGES + "pod.PodRung")
          .asSubclass(Rung.class)
          .getConstructor()
          .newInstance();
    } catch (IOException | ReflectiveOperationException e) {
      throw new RungException(
          "the Kubernetes client cannot be loaded: " + e, "Copy the rung's jar in again, whole", e);
    }
  }

  /** Shows the JDK, the API and the library plugins, and none of an application's libraries. */
  private static final class SharedClasses extends ClassLoader {
    SharedClasses() {
      super(getPlatformClassLoader());
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
      if (name.startsWith(OWN_PACKAGES)) {
        throw new ClassNotFoundException(name);
      }
      return name.startsWith("aegis.")
          ? ClientLoader.class.getClassLoader().loadClass(name)
          : super.loadClass(name, resolve);
    }
  }
}
