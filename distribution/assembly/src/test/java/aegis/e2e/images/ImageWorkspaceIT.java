package aegis.e2e.images;

import aegis.e2e.fixture.OnEachRung;
import aegis.e2e.fixture.Rungs;
import aegis.e2e.fixture.TestCommand;
import aegis.e2e.fixture.TestImages;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A workspace in an image, whose root is writable. */
@Rungs(value = "process", once = "gvisor", onceInAll = "container")
class ImageWorkspaceIT extends OnEachRung {
  /** Makes a repository with one package, whose files belong to other users, as many do. */
  private static final String REPOSITORY =
      """
      mkdir -p repository package/DEBIAN package/usr/bin && chmod -R 755 package
      printf '#!/bin/sh\\necho installed\\n' >package/usr/bin/greet
      printf '#!/bin/sh\\nchown daemon:adm /usr/bin/greet\\n' >package/DEBIAN/postinst
      chmod 755 package/usr/bin/greet package/DEBIAN/postinst
      printf '%s\\n' 'Package: greet' 'Version: 1' 'Architecture: all' 'Maintainer: none' \\
        'Description: greets' >package/DEBIAN/control
      dpkg-deb --root-owner-group --build package repository/greet.deb
      cd repository
      printf '%s\\n' "$(cat ../package/DEBIAN/control)" 'Filename: greet.deb' \\
        "Size: $(stat -c %s greet.deb)" "SHA256: $(sha256sum <greet.deb | cut -c -64)" >Packages
      """;

  private final String name = "w-" + UUID.randomUUID();

  private TestCommand workspace(String action, String... arguments) throws IOException {
    return here.aegis("workspace", action, name).with(arguments);
  }

  @AfterEach
  void removeWorkspace() throws IOException {
    workspace("remove").run();
  }

  private HttpServer serveRepository() throws IOException {
    here.shell("set -e; " + REPOSITORY).succeed();
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            Path file =
                here.path("repository")
                    .resolve(Path.of(exchange.getRequestURI().getPath()).getFileName());
            exchange.sendResponseHeaders(Files.exists(file) ? 200 : 404, 0);
            exchange
                .getResponseBody()
                .write(Files.exists(file) ? Files.readAllBytes(file) : new byte[1]);
          }
        });
    server.start();
    return server;
  }

  @Test
  void aptInstallsAPackageWhichOutlastsAStopAndChangesNoOtherSandbox() throws IOException {
    String image = TestImages.PYTHON.storedIn(here);
    HttpServer repository = serveRepository();
    try {
      String address = "127.0.0.1:" + repository.getAddress().getPort();
      workspace("create", "--rung", rung, "--image", image, "--network", address).succeed();
      String install =
          """
          rm -rf /etc/apt/sources.list.d/*
          echo "deb [trusted=yes] http://$0 ./" >/etc/apt/sources.list
          apt-get update && apt-get install -y greet
          """;
      workspace("exec", "--", "sh", "-ec", install, address).succeed();
    } finally {
      repository.stop(0);
    }
    workspace("stop").succeed();

    workspace("exec", "--", "greet").run().assertPrinted("installed\n");
    run("--image", image, "--", "test", "-e", "/usr/bin/greet").run().assertStatus(1);
  }
}
